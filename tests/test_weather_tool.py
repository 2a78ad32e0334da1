import json

import pytest

from weather_tool import SAMPLE_CITIES, City, get_current_weather, get_forecast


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


@pytest.mark.parametrize(
    ("added", "same", "others"),
    [
        (
            ("Oslo", "奥斯陆", "NO"),
            ["oslo", "Oslo, Norway", "Oslo Norway", "挪威奥斯陆"],
            ["Oslo, Minnesota", "Norway"],
        ),
        (("Austin", "", "USA"), ["Austin, TX", "Austin, Texas, United States"], ["Austin, Canada", "Texas", "USA"]),
        (("Xi'an", "西安", "CN"), ["Xi’an, Shaanxi, China", "陕西省西安市", "Xian"], ["Xianyang"]),
        (("Lyon", "里昂", "France"), ["Lyon, Auvergne-Rhône-Alpes, France", "法国里昂"], ["Paris, Lyon"]),
        (("Gotham", "哥谭", ""), ["Gotham City", "Gotham, USA"], ["city"]),
    ],
)
def test_a_city_that_a_learner_adds_is_known_with_its_region_or_country(monkeypatch, added, same, others):
    monkeypatch.setattr("weather_tool.SAMPLE_CITIES", [*SAMPLE_CITIES, City(*added, 4, "sleet", 50)])
    assert [written for written in same + others if get_current_weather(written).get("conditions") == "sleet"] == same


def test_half_an_emoji_is_echoed_so_that_it_can_be_sent():
    assert get_current_weather("\ud83d")["error"].encode().endswith(b"called \\ud83d.")
