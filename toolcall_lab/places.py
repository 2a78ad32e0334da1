"""Telling which place a model means by "Paris, France", "shenzhen" or "广东省深圳市"."""

import re
import unicodedata
from functools import cache

MAX_LENGTH = 200

# What people write for a country, by ISO code.
COUNTRIES = {
    "AU": ("Australia", "澳大利亚", "澳洲"),
    "CN": ("China", "PRC", "People's Republic of China", "中国", "中华人民共和国"),
    "DE": ("Germany", "Deutschland", "德国"),
    "EG": ("Egypt", "埃及"),
    "FR": ("France", "法国"),
    "GB": ("UK", "United Kingdom", "Great Britain", "Britain", "英国"),
    "IN": ("India", "印度"),
    "JP": ("Japan", "日本"),
    "SG": ("Singapore", "新加坡"),
    "US": ("USA", "United States", "United States of America", "美国"),
}

# The region that may stand beside a sample city's name.
REGIONS = {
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


def squeeze(text: str) -> str:
    """A name without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def is_place_name(location: object) -> bool:
    return isinstance(location, str) and len(location) <= MAX_LENGTH and bool(squeeze(location))


def names_the_city(location: str, name: str, chinese_name: str, country: str) -> bool:
    """Whether the location is this city and nothing else: "Paris, Texas" is not Paris in France."""
    return is_place_name(location) and bool(_pattern(name, chinese_name, country).fullmatch(squeeze(location)))


@cache
def _pattern(name: str, chinese_name: str, country: str) -> re.Pattern[str]:
    city = f"{squeeze(name)}|{squeeze(chinese_name)}"
    around = (country, *COUNTRIES.get(country, ()), *REGIONS.get(name, ()), "province", "city", "省", "市")
    beside = "|".join([city, *map(squeeze, around)])
    return re.compile(f"(?:{beside}){{0,5}}(?:{city})(?:{beside}){{0,5}}")


def split_place(location: str) -> tuple[str, list[str]]:
    """A city's bare name, and the regions or countries that were written beside it."""
    city, *regions = (part.strip() for part in re.split("[,，、]", location.strip(" ,，、")))
    for country in sorted((name for names in COUNTRIES.values() for name in names), key=len, reverse=True):
        pattern = rf"\s+{country}$" if country.isascii() else rf"^{country}\s*(?=..)|\s+{country}$"
        city, found = re.subn(pattern, "", city, flags=re.IGNORECASE)
        regions += [country] * found
    if in_province := re.fullmatch("(..+?)省(..+)", city):
        regions.append(in_province[1])
        city = in_province[2]
    return re.sub("(?<=..)市$", "", city), [region for region in regions if squeeze(region)]
