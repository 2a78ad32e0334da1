"""The course's one tool: the schema that the model reads, and the function that your code runs."""

from toolcall_lab import open_meteo
from toolcall_lab.language import _, translated  # _("text") is Chinese in the Chinese edition
from toolcall_lab.places import names_the_city
from toolcall_lab.settings import uses_sample_weather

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

# Made-up weather, the same every day, so that recorded answers stay true.
SAMPLE_CITIES = [
    # name, Chinese name, country, °C now, conditions now, % chance of rain tomorrow
    ("Shenzhen", "深圳", "CN", 28, _("partly cloudy"), 80),
    ("Beijing", "北京", "CN", 12, _("clear"), 5),
    ("Shanghai", "上海", "CN", 19, _("drizzle"), 60),
    ("Guangzhou", "广州", "CN", 30, _("thunderstorm"), 90),
    ("Chengdu", "成都", "CN", 17, _("overcast"), 40),
    ("Hangzhou", "杭州", "CN", 20, _("rain"), 70),
    ("Harbin", "哈尔滨", "CN", -14, _("snow"), 0),
    ("Tokyo", "东京", "JP", 22, _("clear"), 10),
    ("Singapore", "新加坡", "SG", 31, _("showers"), 85),
    ("Mumbai", "孟买", "IN", 33, _("mainly clear"), 15),
    ("Sydney", "悉尼", "AU", 24, _("partly cloudy"), 20),
    ("Cairo", "开罗", "EG", 35, _("clear"), 0),
    ("London", "伦敦", "GB", 9, _("fog"), 55),
    ("Paris", "巴黎", "FR", 14, _("rain"), 65),
    ("Berlin", "柏林", "DE", 6, _("overcast"), 35),
    ("New York", "纽约", "US", 3, _("snow showers"), 25),
]


def get_current_weather(location: str) -> dict[str, object]:
    """The weather now, as a dict ready for JSON. What goes wrong comes back under "error"."""
    if not uses_sample_weather():
        return open_meteo.current_weather(location)
    for name, chinese_name, country, temperature, conditions, _rain in SAMPLE_CITIES:
        if names_the_city(location, name, chinese_name, country):
            return {
                "location": translated(name, chinese_name),
                "temperature_c": temperature,
                "conditions": conditions,
                "source": _("sample data"),
            }
    return _unknown(location)


def get_forecast(location: str) -> dict[str, object]:
    """Tomorrow's chance of rain. The lesson on your own tools turns this into a second tool."""
    if not uses_sample_weather():
        return open_meteo.forecast(location)
    for name, chinese_name, country, _temperature, _conditions, rain in SAMPLE_CITIES:
        if names_the_city(location, name, chinese_name, country):
            return {
                "location": translated(name, chinese_name),
                "chance_of_rain_tomorrow_percent": rain,
                "source": _("sample data"),
            }
    return _unknown(location)


def _unknown(location: str) -> dict[str, object]:
    return {"error": _("The sample data has no city called {location}.").format(location=location)}
