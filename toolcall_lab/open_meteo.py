"""Real weather from Open-Meteo. Any failure is an error result, never a guess."""

import time
from collections.abc import Callable
from contextlib import closing

import httpx2

from toolcall_lab.errors import stopped
from toolcall_lab.language import _, is_chinese
from toolcall_lab.places.choosing import choose, is_a_spot
from toolcall_lab.places.names import is_place_name
from toolcall_lab.settings.network import Call, http_client
from toolcall_lab.wire import Json, as_dict, as_list, clip, parse, printable

GEOCODING_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
CREDIT = "Open-Meteo.com (CC BY 4.0)"
SECONDS = 20.0  # for all the requests of one look-up
MAX_MEGABYTES = 1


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
    deadline = time.monotonic() + SECONDS
    try:
        place = _find_place(location, deadline)
        where = {"latitude": place["latitude"], "longitude": place["longitude"], "timezone": "auto"}
        weather = read(_get(FORECAST_URL, where | query, deadline))
        if all(value is None for value in weather.values()):
            raise _NoWeather(_("Open-Meteo has no data for {place}.").format(place=_full_name(place)))
    except _NoWeather as error:
        return {"error": printable(str(error))}
    return {"location": _full_name(place), **weather, "source": CREDIT}


def _find_place(location: str, deadline: float) -> Json:
    if not is_place_name(location):
        raise _NoWeather(_("The location must be the name of a city."))
    seen: list[str] = []

    def search(name: str) -> list[Json]:
        query = {"name": printable(name), "count": 100, "language": "zh" if is_chinese(name) else "en"}
        results = map(as_dict, as_list(_get(GEOCODING_URL, query, deadline).get("results")))
        places = [place for place in results if {"latitude", "longitude"} <= place.keys()]
        seen.extend(_full_name(place) for place in places if is_a_spot(place))
        return places

    if place := choose(location, search):
        return place
    message = _("Open-Meteo knows no city called {location}. Try a city's English name, with its country.")
    others = "; ".join(list(dict.fromkeys(seen))[:3])
    raise _NoWeather(
        message.format(location=location) + (_(" It does know: {places}.").format(places=others) if others else "")
    )


def _full_name(place: Json) -> str:
    return ", ".join(dict.fromkeys(str(place[key]) for key in ("name", "admin1", "country") if place.get(key)))


def _get(url: str, query: Json, deadline: float) -> Json:
    call = Call(deadline - time.monotonic())
    try:
        with http_client(httpx2.URL(url)) as client, closing(call):
            response = call.send(client, client.build_request("GET", url, params=query, timeout=SECONDS))
            reply = parse(b"".join(call.read(response, MAX_MEGABYTES)))
    except KeyboardInterrupt:
        raise stopped("Open-Meteo") from None
    except httpx2.TimeoutException:
        reason = _("no answer within {seconds:g} s").format(seconds=SECONDS)
    except httpx2.DecodingError as error:
        reason = str(error)
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        reason = type(error).__name__
    else:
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
