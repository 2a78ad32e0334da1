import json

import pytest

from weather_tool import SAMPLE_CITIES, get_current_weather, get_forecast


def test_sixteen_cities_have_different_weather_and_say_that_it_is_sample_data():
    results = [get_current_weather(name) for name, *_ in SAMPLE_CITIES]
    assert len({(result["temperature_c"], result["conditions"]) for result in results}) >= 16
    assert {result["source"] for result in results} == {"sample data"}
    assert [get_current_weather(chinese) for _, chinese, *_ in SAMPLE_CITIES] == json.loads(json.dumps(results))


@pytest.mark.parametrize(
    ("written", "city"),
    [
        (" SHENZHEN ", "Shenzhen"),
        ("Shenzhen, Guangdong Province, China", "Shenzhen"),
        ("深圳市", "Shenzhen"),
        ("中国广东省深圳市", "Shenzhen"),
        ("北京，中国", "Beijing"),
        ("Ｔｏｋｙｏ", "Tokyo"),
        ("paris france", "Paris"),
        ("New York City, NY, U.S.A.", "New York"),
        ("Singapore, Singapore", "Singapore"),
    ],
)
def test_a_city_is_known_however_it_is_written(written, city):
    assert get_current_weather(written)["location"] == city


@pytest.mark.parametrize(
    "written", ["Oslo", "BJ", "Paris, Texas", "London, Canada", "China", "", None, 7, "北京" * 999]
)
def test_an_unknown_place_is_an_error_and_no_weather(written):
    assert list(get_current_weather(written)) == list(get_forecast(written)) == ["error"]


def test_the_forecast_gives_tomorrows_chance_of_rain():
    assert get_forecast("深圳")["chance_of_rain_tomorrow_percent"] == 80
