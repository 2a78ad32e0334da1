"""Checks for the functions that read what a model wrote."""

import json
import random
import re
from collections.abc import Iterator
from typing import Any

from openai.types.chat import ChatCompletionChunk

from toolcall_lab.check import samples
from toolcall_lab.check.hints import InWords, require, shown
from toolcall_lab.check.running import Run
from toolcall_lab.check.samples import WEATHER_TOOL
from toolcall_lab.check.verdict import Answer, exercise, require_same
from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, dump, parse


@exercise
def call_names(answer: Answer) -> None:
    """call_names(message) returns the name of the function in each call, in order."""
    for names, content, about in [
        ([WEATHER_TOOL], None, ""),
        (["get_forecast", "calculate"], "", _("This reply has more than one call.")),
        ([], _("Hello!"), samples.no_call()),
        (["calculate"], _("Let me look."), _("This reply has both some text and a call.")),
        (["save_note", "calculate", "get_time", WEATHER_TOOL], None, _("This reply has more than one call.")),
        ([WEATHER_TOOL, "get_forecast", WEATHER_TOOL], None, _("Two of these calls are to the same function.")),
    ]:
        calls = [samples.call("{}", name, seed=place) for place, name in enumerate(names)]
        got = answer.attempt({"message": samples.reply(calls, content)}, names, about)
        require(got is not None or names, _("With no call, give back an empty list."))
        answer.require_something(got)
        require(isinstance(got, list), _("Give back a list."))
        require(got != [call["id"] for call in calls] or not calls, _("Those are the ids. A name is at .function.name"))
        require(got != names[:1] or len(names) < 2, _("That is the first call's name alone. Give back every one."))
        require_same(got, names)
    message = samples.reply([], _("Hello!")).model_copy(update={"tool_calls": []})
    require_same(answer.result({"message": message}, [], samples.empty_calls()), [])


@exercise
def location_of(answer: Answer) -> None:
    """location_of(call) returns the location in the call's arguments."""
    punctuated = _("This location has punctuation in it.")
    escaped = _("This JSON has escapes in it, which json.loads reads.")
    for text, about in [
        *((dump({"location": city}), "") for city in ("Paris", "New York", "北京")),
        ('{\n  "location":"rio de janeiro"\n}', _("This JSON is spaced in another way.")),
        ('{"location": "Xi\'an, China"}', punctuated),
        ('{"location": "\\u4e1c\\u4eac"}', escaped),
        ('{"location": "Biel\\/Bienne"}', escaped),
    ]:
        city = json.loads(text)["location"]
        got = answer.result({"call": samples.sdk_call(text)}, city, about)
        require(got != text, _("That is the raw text. Parse it with json.loads, then take the location out."))
        require(got != parse(text), _('That is the whole dict. Take ["location"] out of it.'))
        require_same(got, city)
    # The lesson's own guard may turn this call away, so only taking the wrong value counts against an answer.
    for text in ('{"unit": "celsius", "location": "Cairo"}', '{"location": "Cairo", "unit": "celsius"}'):
        got = answer.attempt({"call": samples.sdk_call(text)}, "Cairo", may_raise=True)
        require(got != "celsius", _("That is another argument's value. Take the location by its name."))


@exercise
def problem_with(answer: Answer) -> None:
    """problem_with(call) returns None for a good call to the weather tool, and else a string."""
    for text in (
        '{"location": "Paris"}',
        '{"location":"Oslo"}',
        '{ "location": "New York, NY" }',
        '{"location": "北京"}',
    ):
        got = answer.attempt({"call": samples.sdk_call(text)}, None)
        require(got is None, _("This call is good, so give back None for it."))
    for name, text, about in _bad_calls():
        got = answer.attempt(
            {"call": samples.sdk_call(text, name)}, InWords(_("a string that says what is wrong")), about
        )
        require(got is not None, _("This call got through."))
        require(
            isinstance(got, str) and got.strip(), _("Say what is wrong in a string, so that the model can read it.")
        )


def _bad_calls() -> Iterator[tuple[str, str, str]]:
    for name in ("get_wether", "get_forecast", "get_current_weather_v2", "weather", "Get_Current_Weather"):
        yield name, '{"location": "Paris"}', _("The tool's name is not get_current_weather.")
    faults = {
        _("The arguments are not valid JSON, so json.loads raises a ValueError."): [
            *('{"location": "Par', '{"location": "Paris"', "", "Paris", "{'location': 'Paris'}"),
            '{"location": "Paris"}{"location": "Tokyo"}',
        ],
        _("The arguments are valid JSON, but not a dict."): ['["location"]', '"location"', "42", "null", "true", "[]"],
        _("The arguments have no location."): ["{}", '{"city": "Oslo"}', '{"Location": "Oslo"}', '{"a": 1, "b": 2}'],
        _("There is an argument besides location."): [
            *('{"location": "Oslo", "unit": "F"}', '{"days": 2, "location": "Oslo"}'),
            '{"location": "Oslo", "country": null}',
        ],
        _("The location is not a string."): [
            dump({"location": value}) for value in (42, None, ["Paris"], {"city": "Paris"}, True, 1.5, 0)
        ],
    }
    for about, texts in faults.items():
        for text in texts:
            yield WEATHER_TOOL, text, about


@exercise
def approve(answer: Answer) -> None:
    """approve(name, arguments) allows save_note with a name that ends in .txt and has no / or \\, and nothing else."""

    def note(file: Any, text: Any = "Buy milk") -> Json:
        return {"name": file, "text": text}

    allowed = [note(file) for file in ("todo.txt", "shopping.txt", "Plan 2.txt", "a.txt", "list.old.txt", "购物.txt")]
    for arguments in [*allowed, {"text": "1/2 cup, and see C:\\recipes", "name": "cake.txt"}]:
        got = answer.attempt({"name": "save_note", "arguments": arguments}, True)
        require(got, _("This call keeps the rule, so give back True for it."))
        _note_unless_bool(answer, got)
    tools = ("delete_note", "send_email", "save_notes", "save", WEATHER_TOOL)
    refused = [(name, note("todo.txt"), _("The tool is not save_note.")) for name in tools]
    endings = ("run.py", "todo.txt.exe", "todo", "todotxt", "txt", "", "todo.txt\n", "todo.md", "todo.TXT")
    slashes = ("../todo.txt", "/etc/todo.txt", "notes/todo.txt", "..\\todo.txt", "C:\\Users\\me\\x.txt", "a\\b.txt")
    for about, wrong in {
        _("The file's name does not end in .txt."): [note(file, "See todo.txt") for file in endings],
        _("The file's name has a / or a \\ in it."): [note(file) for file in slashes],
        _("The arguments have no name."): [{"text": "todo.txt"}, {}, {"file": "todo.txt", "text": "Buy milk"}],
        _("The file's name is not a string."): [note(file) for file in (7, None, ["todo.txt"], {"a": "b.txt"}, True)],
    }.items():
        refused += [("save_note", arguments, about) for arguments in wrong]
    refused.append((WEATHER_TOOL, {"location": "Paris"}, _("The tool is not save_note.")))
    for name, arguments, about in refused:
        got = answer.attempt({"name": name, "arguments": arguments}, False, about)
        require(not got, _("This call got through."))
        _note_unless_bool(answer, got)
    odd_text = _("The text is missing, or not a string.")
    for arguments, about in [({"name": "todo.txt"}, odd_text), (note("todo.txt", 7), odd_text), (note("a..b.txt"), "")]:
        if not answer.attempt({"name": "save_note", "arguments": arguments}, True, about):  # a careful gate still works
            stricter = _("Your rule is stricter than the exercise asks: it refuses {arguments}.")
            answer.note = stricter.format(arguments=shown(arguments))


def _note_unless_bool(answer: Answer, got: Any) -> None:
    if not isinstance(got, bool):
        text = _("Your function can give back {value}. That works in an if, but True or False is clearer.")
        answer.note = text.format(value=shown(got))


@exercise
def join_arguments(answer: Answer) -> None:
    """join_arguments(chunks) returns a dict from each call's index to its whole arguments string."""
    for chunks, about in _streams():
        fragments = [f for chunk in chunks for choice in chunk.choices for f in choice.delta.tool_calls or []]
        parts = {f.index: [p.function.arguments or "" for p in fragments if p.index == f.index] for f in fragments}
        expected = {index: "".join(texts) for index, texts in parts.items()}
        got = answer.result({"chunks": chunks}, expected, about)
        require(isinstance(got, dict), _("Give back a dict from each call's index to its arguments."))
        require(got.keys() <= expected.keys(), _("The keys must be the calls' indexes: {keys}."), keys=list(expected))
        for index in expected:
            require(index in got, _("The fragments with index {index} are missing from your dict."), index=index)
        require(all(isinstance(text, str) for text in got.values()), _("Each call's arguments stay one string."))
        require(
            got == expected or got != {index: texts[-1] for index, texts in parts.items()},
            _("Only each call's last fragment is left. Add a fragment to the end of what came before."),
        )
        require_same(got, expected)


def _streams() -> Iterator[tuple[list[Any], str]]:
    paris = [(0, "{"), (0, '"location":'), (0, ' "Paris"}')]
    mixed = [(0, ""), (1, ""), (1, '{"location":'), (0, '{"location":'), (0, ' "Tokyo"}'), (1, ' "Cairo"}')]
    opening, empty = _chunk({"role": "assistant", "content": None}), ChatCompletionChunk.construct(choices=[])
    yield _stream(paris), ""
    yield _stream(mixed), _("Here two calls are mixed. Only its index says which call a fragment belongs to.")
    no_calls = _("Some of these chunks have no calls: their tool_calls is None.")
    yield [opening, *_stream(paris, finish=False), _chunk({}, "tool_calls")], no_calls
    yield [empty, *_stream(paris), empty], _("Some of these chunks have no choices: the list is empty.")
    yield _stream([(0, None), *paris[:2], (0, None), paris[2]]), _("Some of these fragments' arguments are None.")
    yield _stream(mixed, together=3), _("Here a chunk holds more than one fragment.")
    yield [opening, _chunk({"content": _("Hello!")}), _chunk({}, "stop")], _("This stream has no call at all.")
    texts = [['{"location": "', *city, '"}'] for city in ("Le Mans", "北京", "Tallinn")]
    order = [index for index, text in enumerate(texts) for _piece in text]
    random.Random(0).shuffle(order)
    pieces = [(index, "") for index in range(len(texts))] + [(index, texts[index].pop(0)) for index in order]
    yield _stream(pieces), _("Here three calls are mixed, and some fragments are alike or blank.")


def _chunk(delta: Json, finish_reason: str | None = None) -> Any:
    ending = {"finish_reason": finish_reason} if finish_reason else {}
    return ChatCompletionChunk.construct(choices=[{"index": 0, "delta": delta, **ending}])


def _stream(pieces: list[tuple[int, Any]], together: int = 1, finish: bool = True) -> list[Any]:
    """Chunks for these pieces of arguments. As on a real server, only a call's first fragment has its id and name."""
    fragments: list[Json] = []
    for index, text in pieces:
        is_first = all(fragment["index"] != index for fragment in fragments)
        whole = samples.call(text, seed=index)
        fragments.append({"index": index, **(whole if is_first else {"function": {"arguments": text}})})
    groups = [fragments[start : start + together] for start in range(0, len(fragments), together)]
    return [_chunk({"tool_calls": group}, "tool_calls" if finish and group is groups[-1] else None) for group in groups]


@exercise
def parse_calls(answer: Answer) -> None:
    """parse_calls(text) returns a dict with name and arguments for each <tool_call> block."""

    def block(call: Json, edge: str = "\n", indent: int | None = None) -> str:
        return f"<tool_call>{edge}{json.dumps(call, ensure_ascii=False, indent=indent)}{edge}</tool_call>"

    paris, tokyo, beijing = (
        {"name": WEATHER_TOOL, "arguments": {"location": city}} for city in ("Paris", "Tokyo", "北京")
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
        got = answer.result({"text": text}, expected, about, run := answer.prepare())
        require(
            got or not expected or not _stops_at_line_breaks(run),
            _("No block was found. This one has line breaks, and a . in a pattern needs re.DOTALL to match those."),
        )
        require(isinstance(got, list), _("Give back a list."))
        require(not any(isinstance(item, str) for item in got), _("An item is still text. Parse it with json.loads."))
        require(
            not any(isinstance(as_dict(item).get("arguments"), str) for item in got),
            _("arguments is a string. In this exercise it stays a dict."),
        )
        require_same(got, expected)


def _stops_at_line_breaks(run: Run) -> bool:
    """Whether the code holds a pattern that would find a block, if only it had re.DOTALL."""
    patterns = [text for text in run.texts if re.search(r"tool_call>.*\.[*+]", text) and "(?s" not in text]
    return bool(patterns) and not run.names & {"S", "DOTALL"}
