"""Real weather from Open-Meteo. Any failure is an error result, never a guess."""

import re
from collections.abc import Callable

import httpx2

from toolcall_lab.language import _, is_chinese
from toolcall_lab.places import COUNTRIES, is_place_name, split_place, squeeze
from toolcall_lab.settings.network import http_client
from toolcall_lab.wire import Json, as_dict, as_list, clip, parse

GEOCODING_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
CREDIT = "Open-Meteo.com (CC BY 4.0)"
TIMEOUT = 10.0


class _NoWeather(Exception):
    pass


def current_weather(location: str) -> Json:
    def read(reply: Json) -> Json:
        now = as_dict(reply.get("current"))
        return {
            "temperature_c": now.get("temperature_2m"),
            "conditions": _conditions(now.get("weather_code")),
        }

    return _look_up(location, {"current": "temperature_2m,weather_code"}, read)


def forecast(location: str) -> Json:
    def read(reply: Json) -> Json:
        days = as_list(as_dict(reply.get("daily")).get("precipitation_probability_max"))
        return {"chance_of_rain_tomorrow_percent": days[1] if len(days) > 1 else None}

    return _look_up(location, {"daily": "precipitation_probability_max", "forecast_days": 2}, read)


def _look_up(location: str, query: Json, read: Callable[[Json], Json]) -> Json:
    try:
        place = _find_place(location)
        where = {"latitude": place["latitude"], "longitude": place["longitude"], "timezone": "auto"}
        weather = read(_get(FORECAST_URL, where | query))
        if all(value is None for value in weather.values()):
            raise _NoWeather(_("Open-Meteo has no data for {place}.").format(place=_full_name(place)))
    except _NoWeather as error:
        return {"error": str(error)}
    return {"location": _full_name(place), **weather, "source": CREDIT}


def _find_place(location: str) -> Json:
    if not is_place_name(location):
        raise _NoWeather(_("The location must be the name of a city."))
    city, regions = split_place(location)
    reply = _get(GEOCODING_URL, {"name": city, "count": 100, "language": "zh" if is_chinese(city) else "en"})
    places = [p for p in map(as_dict, as_list(reply.get("results"))) if {"latitude", "longitude"} <= p.keys()]
    fitting = [place for place in places if all(_lies_in(place, region) for region in regions)]
    if not fitting:
        message = _("Open-Meteo knows no place called {location}.").format(location=location)
        others = "; ".join(map(_full_name, places[:3]))
        raise _NoWeather(message + (_(" It does know: {places}.").format(places=others) if others else ""))
    # The search lists villages before capitals.
    return max(fitting, key=lambda place: place.get("population") or 0)


def _lies_in(place: Json, region: str) -> bool:
    code, wanted = str(place.get("country_code", "")), squeeze(region)
    areas = [squeeze(str(place[key])) for key in ("country", "admin1", "admin2") if place.get(key)]
    if wanted in map(squeeze, (code, *COUNTRIES.get(code, ()))):
        return True
    if wanted.isascii() and len(wanted) <= 3:  # a state's letters, as in TX or NSW
        return re.match(".*".join(wanted), squeeze(str(place.get("admin1", "")))) is not None
    return any(wanted in area or area in wanted for area in areas)


def _full_name(place: Json) -> str:
    return ", ".join(dict.fromkeys(str(place[key]) for key in ("name", "admin1", "country") if place.get(key)))


def _get(url: str, query: Json) -> Json:
    try:
        with http_client(httpx2.URL(url)) as client:
            response = client.get(url, params=query, timeout=TIMEOUT)
    except (httpx2.HTTPError, ValueError) as error:
        reason = type(error).__name__
    else:
        reply = parse(response.content)
        if response.is_success and isinstance(reply, dict) and not reply.get("error"):
            return reply
        reason = clip(str(as_dict(reply).get("reason") or f"HTTP {response.status_code}"), 200)
    raise _NoWeather(_("Open-Meteo gave no weather ({reason}).").format(reason=reason))


def _conditions(wmo_code: object) -> str | None:
    descriptions = {
        (0,): _("clear"),
        (1,): _("mainly clear"),
        (2,): _("partly cloudy"),
        (3,): _("overcast"),
        (45, 48): _("fog"),
        (51, 53, 55): _("drizzle"),
        (56, 57): _("freezing drizzle"),
        (61, 63, 65): _("rain"),
        (66, 67): _("freezing rain"),
        (71, 73, 75): _("snow"),
        (77,): _("snow grains"),
        (80, 81, 82): _("showers"),
        (85, 86): _("snow showers"),
        (95,): _("thunderstorm"),
        (96, 99): _("thunderstorm with hail"),
    }
    return next((text for codes, text in descriptions.items() if wmo_code in codes), None)
