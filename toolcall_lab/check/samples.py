"""Constructed inputs that look like the lessons' own. They are seeded, so a check says the same every time."""

import random
import string
from collections.abc import Iterable, Iterator
from typing import Any

from openai.types.chat import ChatCompletionMessage

from toolcall_lab.language import _
from toolcall_lab.wire import Json, dump

WEATHER_TOOL = "get_current_weather"
CITIES = ("Shenzhen", "Paris", "Tokyo", "New York", "Cairo", "Berlin", "Harbin", "London", "北京", "悉尼")


def new_id(seed: object) -> str:
    return "call_" + "".join(random.Random(str(seed)).choices(string.ascii_letters + string.digits, k=8))


def call(arguments: str, name: str = WEATHER_TOOL, seed: object = "") -> Json:
    return {
        "id": new_id((arguments, name, seed)),
        "type": "function",
        "function": {"name": name, "arguments": arguments},
    }


def as_written(arguments: Json) -> str:
    """JSON may escape a slash. Only a JSON parser reads that correctly."""
    return dump(arguments).replace("/", "\\/")


def weather_calls(cities: Iterable[str]) -> list[Json]:
    return [call(as_written({"location": city}), seed=place) for place, city in enumerate(cities)]


def reply(calls: list[Json], content: str | None = None, **more: Any) -> Any:
    """An assistant message as the SDK hands it over. With no calls, its tool_calls is None."""
    return ChatCompletionMessage.construct(role="assistant", content=content, tool_calls=calls or None, **more)


def sdk_call(arguments: str, name: str = WEATHER_TOOL) -> Any:
    return reply([call(arguments, name)]).tool_calls[0]


def weather(location: str) -> Json:
    if location not in CITIES:
        return {"error": f"There is no weather for {location}."}
    chance = random.Random(location)
    return {"location": location, "temperature_c": chance.randint(-9, 35), "raining": chance.random() < 0.5}


def question(cities: Iterable[str]) -> str:
    return _("What is the weather in {cities} today?").format(cities=_(" and ").join(cities))


def user(text: str) -> Json:
    return {"role": "user", "content": text}


def result_message(call_id: str, result: Any) -> Json:
    return {"role": "tool", "tool_call_id": call_id, "content": dump(result)}


def no_call() -> str:
    return _("This reply has no call, so its tool_calls is None, not an empty list.")


def empty_calls() -> str:
    return _("Here tool_calls is an empty list, as some servers send it. Test for any calls, not just for None.")


def city_lists() -> Iterator[tuple[list[str], str]]:
    """The cities that one reply asks about, simplest first, and what sets each list apart."""
    yield ["Paris"], ""
    yield ["Tokyo", "Paris"], _("This reply has more than one call.")
    chance = random.Random(0)
    for count in (2, 3, 3, 5):
        yield chance.sample(CITIES, count), ""
    yield ["New York", "York"], _("Here one result is an error, and one city's name holds the other's.")
    yield ["Biel/Bienne"], _("This JSON has escapes in it, which json.loads reads.")
    yield ["Cairo", "Berlin", "Cairo"], _("Here two calls ask about the same city. Each has an id of its own.")
