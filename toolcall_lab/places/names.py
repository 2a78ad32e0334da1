"""Reading a location as people and models write it: a city's name, and the regions beside it."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

from toolcall_lab.language import is_chinese

MAX_LENGTH = 200

_KINDS_OF_AREA = re.compile(
    r"\b(the|of|and|state|province|prefecture|county|region|municipality|city|republic|kingdom|sar)\b"
    "|(?<=..)(特别行政区|自治区|[省市州县区都府])$",
    re.IGNORECASE,
)


class Known(NamedTuple):
    """A line of names.txt."""

    country: str
    state: str
    is_city: bool
    names: list[str]


class Reading(NamedTuple):
    city: str
    regions: list[str]


def squeeze(text: str) -> str:
    """A name without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def bare(name: str) -> str:
    """A squeezed name, without words that only say what kind of area it is."""
    return squeeze(_KINDS_OF_AREA.sub("", name.strip())) or squeeze(name)


def is_place_name(location: object) -> bool:
    return isinstance(location, str) and len(location) <= MAX_LENGTH and bool(squeeze(location))


def areas_called(name: str) -> list[Known]:
    """The countries and states that a name or an abbreviation may stand for."""
    return [known for known in _index().get(bare(name), []) if not known.is_city]


def city_called(name: str) -> Known | None:
    return next((known for known in _index().get(bare(name), []) if known.is_city), None)


@cache
def _index() -> dict[str, list[Known]]:
    index: dict[str, list[Known]] = {}
    for line in Path(__file__).with_name("names.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            code, *names = line.split("|")
            known = Known(code[:2], code.partition("-")[2], code.endswith("city"), names)
            for name in {bare(name) for name in (names if known.is_city else [*names, known.state or known.country])}:
                index.setdefault(name, []).append(known)
    return index


def readings(location: str) -> list[Reading]:
    """The ways to read a location, most literal first: "Port of Spain" is no port in Spain."""
    parts = re.split("[,、()]", unicodedata.normalize("NFKC", location))
    city, *regions = [" ".join(part.split()).strip("\"'?!。") for part in parts if squeeze(part)] or [location]
    found = [Reading(city, regions)]
    while split := _split_off_a_region(city):
        city, regions = split[0], [split[1], *regions]
        found.append(Reading(city, regions))
    if short := re.fullmatch("(.+) city", city, re.IGNORECASE):
        found.append(Reading(short[1], regions))
    # Chinese goes from large to small, and does so with commas too: "中国，广东，深圳".
    if regions and is_chinese(city) and areas_called(city):
        found.append(Reading(regions[-1], [city, *regions[:-1]]))
    return found


def _split_off_a_region(city: str) -> tuple[str, str] | None:
    for space in re.finditer(" ", city):
        if areas_called(region := city[space.end() :]):
            return city[: space.start()], region
    # In Chinese the region comes first, with no space: one that is known, or else any "...市".
    ends = range(len(city) - 2, 1, -1)
    end = next((end for end in ends if is_chinese(city[:end]) and areas_called(city[:end])), 0)
    end = end or city.find("市", 2, -2) + 1
    return (city[end:].strip(), city[:end]) if end else None
