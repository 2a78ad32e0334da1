"""Choosing the place that was asked for from what Open-Meteo's search finds.

That search matches the start of any of a place's names, or the whole name if two characters are given. It lists
countries too, and villages before capitals. It keeps one Chinese name for a place, with or without 市.
"""

import re
from collections.abc import Callable

from toolcall_lab.language import is_chinese
from toolcall_lab.places.names import Reading, areas_called, bare, city_called, readings, squeeze
from toolcall_lab.wire import Json

Search = Callable[[str], list[Json]]

LARGE_CITY = 100_000
_FAR_LARGER = 100
_SEATS = ("PPLC", "PPLA", "PPLA2", "PPLA3")  # GeoNames' codes for a capital, down to a county's
_ALSO_WRITTEN_AS_IN = {"HK": "CN", "MO": "CN", "TW": "CN", "PR": "US"}


def choose(location: str, search: Search) -> Json | None:
    for city, regions in readings(location):
        found = [_best(Reading(city, regions), [place for name in _spellings(city) for place in search(name)])]
        if is_chinese(city) and (known := city_called(city)):
            found.append(_best(Reading(known.names[0], [known.country, *regions]), search(known.names[0])))
        if any(found):
            return max(filter(None, found), key=_population)
    return None


def is_a_spot(place: Json) -> bool:
    """Whether a place is small enough to have one weather, as a country or a continent is not."""
    return not str(place.get("feature_code")).startswith(("PCL", "CONT"))


def _spellings(city: str) -> list[str]:
    if is_chinese(city):
        stem = re.sub("(?<=..)[市县区]$", "", city)
        return [stem] if len(stem) > 2 else [stem, stem + "市" if city == stem else city]
    if saint := re.fullmatch(r"(?:st\.?|saint) (.+)", city, re.IGNORECASE):
        return [f"{form} {saint[1]}" for form in ("Saint", "St.", "St")]
    return list(dict.fromkeys([city.replace("’", "'"), city.replace("'", "’")]))


def _best(asked: Reading, found: list[Json]) -> Json | None:
    """The largest place of that name, unless one that the name is short for is far larger, as Frankfurt am Main is."""
    places = _in_regions([place for place in found if _could_be(place, asked)], asked.regions)
    exact = max((p for p in places if _is_called(p, asked.city)), key=_population, default=None)
    other = max((p for p in places if not _only_starts_like(p, asked.city)), key=_population, default=None)
    if exact and other and _population(other) < max(LARGE_CITY, _FAR_LARGER * _population(exact)):
        return exact
    return other or exact


def _could_be(place: Json, asked: Reading) -> bool:
    kind = place.get("feature_code")
    if not is_a_spot(place):
        return False
    if any(not _is_a_country(region) for region in asked.regions):
        return True
    if (areas := areas_called(asked.city)) and not asked.regions:  # "China" is no village in Mexico
        inside = any(area.state or area.country == place.get("country_code") for area in areas)
        return inside and (kind == "PPLC" or _population(place) >= LARGE_CITY)
    # Nearly every Chinese name is some hamlet's too, and that is all there is where the city has another spelling.
    name = str(place.get("name"))
    return not is_chinese(asked.city) or bool(_population(place)) or kind in _SEATS or name.endswith("市")


def _is_a_country(region: str) -> bool:
    return {bool(area.state) for area in areas_called(region)} == {False}


def _is_called(place: Json, city: str) -> bool:
    form = bare if is_chinese(city) else squeeze
    return form(str(place.get("name"))) in map(form, _spellings(city))


def _only_starts_like(place: Json, city: str) -> bool:
    """Whether the search stopped in the middle of a word, as "Bern" does in Bernau."""
    name, start = str(place.get("name")), squeeze(city)
    if is_chinese(city):
        return not _is_called(place, city) and is_chinese(name)
    whole_words = {squeeze(name[: end.start()]) for end in re.finditer(r"\W|$", name)}
    return squeeze(name).startswith(start) and start not in whole_words


def _in_regions(places: list[Json], regions: list[str]) -> list[Json]:
    unplaced = [region for region in regions if not areas_called(region) and not _within(places, region)]
    if unplaced and len(unplaced) < len(regions):  # "Munich, Bayern, Germany": enough is known for a large city
        places = [place for place in places if _population(place) >= LARGE_CITY]
        regions = [region for region in regions if region not in unplaced]
    for region in regions:
        places = _within(places, region)
    return places


def _within(places: list[Json], region: str) -> list[Json]:
    """The places in a region. "CA" is California, unless Canada's place of that name is far larger."""
    areas = areas_called(region)
    countries = {area.country for area in areas if not area.state}
    states = {(area.country, bare(name)) for area in areas if area.state for name in area.names}

    def in_state(place: Json) -> bool:
        levels = [bare(str(place[key])) for key in ("admin1", "admin2", "admin3", "admin4") if place.get(key)]
        if areas:
            return any((place.get("country_code"), level) in states for level in levels[:1])
        initials = "".join(word[0] for word in str(place.get("admin1", "")).split() if word[0].isupper())
        return bare(region) in (*levels, squeeze(initials), bare(str(place.get("country", ""))))

    def in_country(place: Json) -> bool:
        code = str(place.get("country_code"))
        return code in countries or _ALSO_WRITTEN_AS_IN.get(code) in countries

    by_state = list(filter(in_state, places))
    to_beat = _FAR_LARGER * max(map(_population, by_state), default=0)
    return by_state + [place for place in places if in_country(place) and _population(place) >= to_beat]


def _population(place: Json) -> int:
    population = place.get("population")
    return population if isinstance(population, int) else 0
