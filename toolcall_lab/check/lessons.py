"""Checks for the lessons on what the model reads, and on a conversation."""

import json

from toolcall_lab.check import samples
from toolcall_lab.check.hints import require
from toolcall_lab.check.messages import read_messages, require_conversation
from toolcall_lab.check.verdict import Answer, exercise, require_same
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, as_list, dump


@exercise
def parse_calls(answer: Answer) -> None:
    """parse_calls(text) returns a dict with name and arguments for each <tool_call> block."""

    def block(call: Json, edge: str = "\n", indent: int | None = None) -> str:
        return f"<tool_call>{edge}{json.dumps(call, ensure_ascii=False, indent=indent)}{edge}</tool_call>"

    paris, tokyo, beijing = (
        {"name": samples.WEATHER_TOOL, "arguments": {"location": city}} for city in ("Paris", "Tokyo", "北京")
    )
    note = {"name": "save_note", "arguments": {"text": 'Say "hi" :} <3', "options": {"append": True, "folder": None}}}
    clock = {"name": "get_time", "arguments": {}}
    several = [tokyo, clock, beijing, tokyo]
    for text, expected, about in [
        (block(paris), [paris], ""),
        (f"{block(tokyo)}\n{block(paris)}", [tokyo, paris], _("This text has more than one block.")),
        ("Hello! How can I help?", [], _("This text has no block.")),
        ("", [], _("This text has no block.")),
        (
            f"Let me look.\n{block(paris)}\nAnd:\n{block(tokyo)}\nOne moment.",
            [paris, tokyo],
            _("This text has words outside its blocks."),
        ),
        ("\n".join(map(block, several)), several, _("This text has more than one block.")),
        (block(note), [note], _("These arguments hold a dict of their own, and punctuation inside a string.")),
        (block(paris, "") + block(tokyo, ""), [paris, tokyo], _("Here the tags are not on lines of their own.")),
        (block(beijing, indent=2), [beijing], _("Here the JSON takes several lines.")),
        (f"A call looks like this:\n{dump(paris)}", [], _("This text has JSON, but no block.")),
    ]:
        got = answer.result({"text": text}, expected, about)
        require(isinstance(got, list), _("Give back a list."))
        require(not any(isinstance(item, str) for item in got), _("An item is still text. Parse it with json.loads."))
        require(
            not any(isinstance(as_dict(item).get("arguments"), str) for item in as_list(got)),
            _("arguments is a string. In this exercise it stays a dict."),
        )
        require_same(got, expected)


@exercise
def next_turn(answer: Answer) -> None:
    """next_turn(messages, answer, text) returns the messages for the next request."""
    system = {"role": "system", "content": _("Ask for the city if it is missing.")}
    opening = [samples.user(_("What is the weather today?"))]
    which = samples.reply([], _("Which city?"))
    calls = samples.weather_calls(["Tokyo", "Paris"])
    results = {call["id"]: samples.weather(city) for call, city in zip(calls, ["Tokyo", "Paris"], strict=True)}
    exchange = [samples.user(samples.question(["Tokyo", "Paris"])), samples.reply(calls)]
    exchange += [samples.result_message(*pair) for pair in results.items()]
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
        sent = read_messages(answer.result({"messages": messages, "answer": reply, "text": text}, expected, about))
        require_conversation(sent, [m for m in map(as_dict, expected) if m["role"] != "tool"], results)
