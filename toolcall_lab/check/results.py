"""Checks for the functions that build what goes back to the model."""

from collections.abc import Iterator

from toolcall_lab.check import samples
from toolcall_lab.check.hints import require
from toolcall_lab.check.messages import (
    read_messages,
    require_conversation,
    require_keys,
    require_result,
    require_results,
    without_instructions,
)
from toolcall_lab.check.verdict import Answer, exercise
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, dump


@exercise
def tool_message(answer: Answer) -> None:
    """tool_message(call, result) returns the message that carries the result."""
    for call, result in _answered_calls():
        given = {"call": samples.reply([call]).tool_calls[0], "result": result}
        got = answer.result(given, samples.result_message(call["id"], result))
        require_results([got], [call], {call["id"]: result})


@exercise
def function_output(answer: Answer) -> None:
    """function_output(item, result) returns the Responses API's item that carries the result."""
    from openai.types.responses import ResponseFunctionToolCall  # slow to import

    for call, result in _answered_calls():
        item_id = samples.new_id(call).replace("call", "fc")
        item = ResponseFunctionToolCall.construct(
            type="function_call", id=item_id, call_id=call["id"], **call["function"]
        )
        expected = {"type": "function_call_output", "call_id": call["id"], "output": dump(result)}
        got = answer.result({"item": item, "result": result}, expected)
        require(
            "role" not in as_dict(got), _('In this API a result has no role. It has "type": "function_call_output".')
        )
        require_keys(got, expected, allowed=("name", "status"))
        require(got["type"] == expected["type"], _('A result has "type": "function_call_output".'))
        require(
            got["call_id"] != item.id, _("That is the item's id, which names the item. Its call_id names the call.")
        )
        require(got["call_id"] == item.call_id, _("call_id must be the call_id of the item that you are given."))
        require(got.get("name", item.name) == item.name, _("name is not the name in the call. Leave it out."))
        require(got.get("status", "completed") == "completed", _('Leave status out, or make it "completed".'))
        require(
            isinstance(got["output"], str), _("A result travels as a string. Turn it into JSON text with json.dumps.")
        )
        require_result(got["output"], result)


def _answered_calls() -> Iterator[tuple[Json, Json]]:
    for city in ("Paris", "北京", "Xi'an"):
        yield samples.weather_calls([city])[0], samples.weather(city)
    yield samples.call('{"text": "Buy milk"}', "save_note"), {"saved": True, "in": {"folder": None}, "lines": ['"1"']}
    yield samples.call("{}", "list_notes"), {}


@exercise
def round_two(answer: Answer) -> None:
    """round_two(text, message, results) returns the messages for the second request."""
    for place, (cities, about) in enumerate(samples.city_lists()):
        text, (calls, results) = samples.question(cities), _exchange(cities)
        message = (
            samples.reply(calls, _("Let me look."), reasoning_content="...") if place == 3 else samples.reply(calls)
        )
        opening = [samples.user(text), message]
        given = {"text": text, "message": message, "results": list(results.values())}
        sent = read_messages(answer.result(given, opening + _tool_messages(results), about))
        answer.note = (
            require_conversation(without_instructions(sent), list(map(as_dict, opening)), results) or answer.note
        )


@exercise
def tool_messages(answer: Answer) -> None:
    """tool_messages(calls, weather_by_city) returns a tool message for each call, in the calls' order."""
    for place, (cities, about) in enumerate([*samples.city_lists(), ([], _("Here there is no call."))]):
        calls, results = _exchange(cities)
        arrivals = cities[::-1] if place % 2 else cities[1:] + cities[:1]
        by_city = {city: samples.weather(city) for city in arrivals}
        given = {"calls": samples.reply(calls).tool_calls or [], "weather_by_city": by_city}
        sent = read_messages(answer.result(given, _tool_messages(results), about))
        alone = len(sent) <= len(calls) or all("tool_call_id" in message for message in sent)
        require(alone, _("Give back the tool messages alone, one for each call."))
        require_results(sent, calls, results)


def _exchange(cities: list[str]) -> tuple[list[Json], Json]:
    """A call for each city, and the result for each call's id."""
    calls = samples.weather_calls(cities)
    return calls, {call["id"]: samples.weather(city) for call, city in zip(calls, cities, strict=True)}


def _tool_messages(results: Json) -> list[Json]:
    return [samples.result_message(call_id, result) for call_id, result in results.items()]


@exercise
def next_turn(answer: Answer) -> None:
    """next_turn(messages, answer, text) returns the messages for the next request."""
    system = {"role": "system", "content": _("Ask for the city if it is missing.")}
    opening = [samples.user(_("What is the weather today?"))]
    which = samples.reply([], _("Which city?"))
    calls, results = _exchange(["Tokyo", "Paris"])
    exchange = [samples.user(samples.question(["Tokyo", "Paris"])), samples.reply(calls), *_tool_messages(results)]
    with_calls = _("This conversation holds calls and their results.")
    for messages, reply, text, about in [
        (opening, which, "Paris", ""),
        ([system, *opening], which, "北京", _("This conversation starts with a system message.")),
        (exchange, samples.reply([], _("Here is the weather.")), _("And in Cairo?"), with_calls),
        (
            [system, *opening, which, *exchange],
            samples.reply([], _("Here is the weather."), reasoning_content="Done."),
            _("Thank you!"),
            with_calls,
        ),
    ]:
        expected = [*messages, reply, samples.user(text)]
        given, run = {"messages": messages, "answer": reply, "text": text}, answer.prepare()
        sent = read_messages(answer.result(given, expected, about, run))
        require_conversation(sent, [m for m in map(as_dict, expected) if m["role"] != "tool"], results)
        require(
            run.arguments["messages"] == messages,
            _("Your function changed the list that it was given. Build a new list."),
        )
