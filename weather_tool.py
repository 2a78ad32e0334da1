"""The course's one tool: the schema that the model reads, and the function that your code runs."""

from collections.abc import Callable
from typing import NamedTuple

from toolcall_lab import open_meteo
from toolcall_lab.language import _, translated  # _("text") is Chinese in the Chinese edition
from toolcall_lab.places import names_the_city
from toolcall_lab.settings import uses_sample_weather
from toolcall_lab.wire import printable

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "get_current_weather",
            "description": _("Get the current weather in a city."),
            "parameters": {
                "type": "object",
                "properties": {
                    "location": {"type": "string", "description": _("The name of the city.")},
                },
                "required": ["location"],
            },
        },
    }
]


class City(NamedTuple):
    name: str
    chinese_name: str
    country: str
    temperature_c: int
    conditions: str
    rain_tomorrow_percent: int


# Made-up weather, the same every day, so that recorded answers stay true.
SAMPLE_CITIES = [
    City("Shenzhen", "深圳", "CN", 28, _("partly cloudy"), 80),
    City("Beijing", "北京", "CN", 12, _("clear"), 5),
    City("Shanghai", "上海", "CN", 19, _("drizzle"), 60),
    City("Guangzhou", "广州", "CN", 30, _("thunderstorm"), 90),
    City("Chengdu", "成都", "CN", 17, _("overcast"), 40),
    City("Hangzhou", "杭州", "CN", 20, _("rain"), 70),
    City("Harbin", "哈尔滨", "CN", -14, _("snow"), 0),
    City("Tokyo", "东京", "JP", 22, _("clear"), 10),
    City("Singapore", "新加坡", "SG", 31, _("showers"), 85),
    City("Mumbai", "孟买", "IN", 33, _("mainly clear"), 15),
    City("Sydney", "悉尼", "AU", 24, _("partly cloudy"), 20),
    City("Cairo", "开罗", "EG", 35, _("clear"), 0),
    City("London", "伦敦", "GB", 9, _("fog"), 55),
    City("Paris", "巴黎", "FR", 14, _("rain"), 65),
    City("Berlin", "柏林", "DE", 6, _("overcast"), 35),
    City("New York", "纽约", "US", 3, _("snow showers"), 25),
]


def get_current_weather(location: str) -> dict[str, object]:
    """The weather now, as a dict ready for JSON. What goes wrong comes back under "error"."""
    if not uses_sample_weather():
        return open_meteo.current_weather(location)
    return _sample(location, lambda city: {"temperature_c": city.temperature_c, "conditions": city.conditions})


def get_forecast(location: str) -> dict[str, object]:
    """Tomorrow's chance of rain. The lesson on your own tools turns this into a second tool."""
    if not uses_sample_weather():
        return open_meteo.forecast(location)
    return _sample(location, lambda city: {"chance_of_rain_tomorrow_percent": city.rain_tomorrow_percent})


def _sample(location: str, facts: Callable[[City], dict[str, object]]) -> dict[str, object]:
    for city in SAMPLE_CITIES:
        if names_the_city(location, city.name, city.chinese_name, city.country):
            return {"location": translated(city.name, city.chinese_name), **facts(city), "source": _("sample data")}
    return {"error": _("The sample data has no city called {location}.").format(location=printable(str(location)))}
