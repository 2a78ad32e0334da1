"""Telling which place a model means by "Paris, France", "shenzhen" or "广东省深圳市"."""

import re
from functools import cache

from toolcall_lab.places.names import areas_called, bare, is_place_name, readings, squeeze

# The regions that may stand beside each sample city's name.
REGIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("Beijing", "Berlin", "Cairo", "Paris", "Shanghai", "Singapore", "Tokyo"), ()),
    "Chengdu": ("Sichuan", "四川"),
    "Guangzhou": ("Guangdong", "广东"),
    "Hangzhou": ("Zhejiang", "浙江"),
    "Harbin": ("Heilongjiang", "黑龙江"),
    "London": ("England", "英格兰"),
    "Mumbai": ("Maharashtra",),
    "New York": ("NY",),
    "Shenzhen": ("Guangdong", "广东"),
    "Sydney": ("NSW", "New South Wales"),
}


def names_the_city(location: str, name: str, chinese_name: str, country: str) -> bool:
    """Whether the location is this city and nothing else: "Paris, Texas" is not Paris in France."""
    if not is_place_name(location):
        return False
    if _pattern(name, chinese_name, country).fullmatch(squeeze(location)):
        return True
    if name in REGIONS:
        return False
    # Nobody told us the region of a city that a learner added, so any will do that is not in another country.
    home = _countries_of(country)
    return any(
        bare(city) in (bare(name), bare(chinese_name))
        and not any(home and _countries_of(region) and home.isdisjoint(_countries_of(region)) for region in regions)
        for city, regions in readings(location)
    )


def _countries_of(region: str) -> set[str]:
    return {area.country for area in areas_called(region)}


@cache
def _pattern(name: str, chinese_name: str, country: str) -> re.Pattern[str]:
    city = "|".join(filter(None, map(squeeze, (name, chinese_name))))
    countries = [name for area in areas_called(country) if not area.state for name in area.names]
    around = (country, *countries, *REGIONS.get(name, ()), "province", "city", "省", "市")
    beside = "|".join([city, *map(squeeze, around)])
    return re.compile(f"(?:{beside}){{0,5}}(?:{city})(?:{beside}){{0,5}}")
