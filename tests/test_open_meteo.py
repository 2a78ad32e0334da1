"""Against a loopback server that follows Open-Meteo's documentation."""

from urllib.parse import parse_qsl, urlsplit

import pytest

from toolcall_lab import connect, open_meteo
from weather_tool import get_current_weather, get_forecast

PARIS = {"name": "Paris", "latitude": 48.85, "longitude": 2.35, "population": 2_100_000}
FRANCE = PARIS | {"country": "France", "country_code": "FR", "admin1": "Île-de-France"}
TEXAS = PARIS | {"country": "United States", "country_code": "US", "admin1": "Texas", "population": 24_000}
NOW = {"current": {"temperature_2m": 0.0, "weather_code": 0}}


@pytest.fixture
def meteo(live, monkeypatch):
    monkeypatch.setenv("TOOLCALL_WEATHER", "open-meteo")
    monkeypatch.setattr(open_meteo, "GEOCODING_URL", live.url + "/v1/search")
    monkeypatch.setattr(open_meteo, "FORECAST_URL", live.url + "/v1/forecast")
    return live


def query(request):
    return dict(parse_qsl(urlsplit(request.path).query))


@pytest.mark.parametrize(
    ("written", "chosen"),
    [
        ("Paris", "Paris, Île-de-France, France"),
        ("Paris France", "Paris, Île-de-France, France"),
        ("Paris, TX", "Paris, Texas, United States"),
        ("Paris, Texas, USA", "Paris, Texas, United States"),
    ],
)
def test_names_the_place_chosen_and_credits_the_source(meteo, written, chosen):
    meteo.send({"results": [TEXAS, FRANCE]})
    meteo.send(NOW)
    expected = {"location": chosen, "temperature_c": 0.0, "conditions": "clear", "source": "Open-Meteo.com (CC BY 4.0)"}
    assert get_current_weather(written) == expected
    assert query(meteo.requests[0])["name"] == "Paris"
    assert "authorization" not in meteo.requests[0].headers


@pytest.mark.parametrize("written", ["深圳市", "中国广东省深圳市", "深圳, China"])
def test_chinese_names_are_searched_bare_and_in_chinese(meteo, written):
    meteo.send({"results": [PARIS | {"name": "深圳", "admin1": "广东", "country": "中国", "country_code": "CN"}]})
    meteo.send(NOW)
    assert get_current_weather(written)["location"] == "深圳, 广东, 中国"
    assert query(meteo.requests[0]) == {"name": "深圳", "count": "100", "language": "zh"}


def test_the_forecast_is_tomorrows(meteo):
    meteo.send({"results": [FRANCE]})
    meteo.send({"daily": {"time": ["2027-01-02", "2027-01-03"], "precipitation_probability_max": [10, 70]}})
    assert get_forecast("Paris")["chance_of_rain_tomorrow_percent"] == 70


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        ([({}, 200)], "knows no place"),
        ([({"results": [TEXAS]}, 200)], "It does know: Paris, Texas"),
        ([({"error": True, "reason": "Daily limit exceeded"}, 429)], "Daily limit exceeded"),
        ([(b"<html>Sign in</html>", 200)], "gave no weather"),
        ([({"results": [FRANCE]}, 200), ({"current": {"temperature_2m": None}}, 200)], "has no data"),
    ],
)
def test_a_failure_is_an_error_and_never_sample_data(meteo, replies, words):
    for body, status in replies:
        meteo.send(body, status)
    weather = get_current_weather("Paris, France")
    assert list(weather) == ["error"]
    assert words in weather["error"]


def test_a_server_that_is_down_is_an_error(meteo):
    meteo.shutdown()
    meteo.server_close()
    assert get_current_weather("Paris") == {"error": "Open-Meteo gave no weather (ConnectError)."}


@pytest.mark.parametrize("mode", ["replay", "record"])
def test_weather_follows_the_last_connect_and_is_sample_unless_live(meteo, monkeypatch, mode):
    monkeypatch.setenv("TOOLCALL_MODE", mode)
    connect()
    monkeypatch.setenv("TOOLCALL_MODE", "live")
    assert get_current_weather("Paris")["source"] == "sample data"
