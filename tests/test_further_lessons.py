"""Every lesson, run in this process against constructed servers in the shapes that real ones have."""

import json
import re
from contextlib import redirect_stdout
from functools import cache
from io import StringIO

import httpx2
import pytest
from openai import OpenAI
from wcwidth import wcswidth

import toolcall_lab
from scripts import lessons
from tests.wire import assistant, call, chunk, event, reply

NOTEBOOKS = lessons.ROOT / "notebooks"
CORE = sorted(NOTEBOOKS.glob("0*.ipynb"))
FURTHER = sorted(NOTEBOOKS.glob("further/*.ipynb"))
ANSWER = "It is 28°C."
JSON = {"content-type": "application/json"}
KNOWN_FIELDS = {"model", "messages", "input", "tools", "stream", "tool_choice", "max_tokens", "max_completion_tokens"}


class Provider:
    """Calls the first tool, and answers once it has a result. Each quirk changes that as some real server does."""

    def __init__(self, *quirks):
        self.quirks, self.met = set(quirks), set()

    def has(self, quirk):
        self.met |= self.quirks & {quirk}
        return quirk in self.quirks

    def __call__(self, request):
        if refusal := self.refusal(request):
            return {"error": {"message": refusal[1]}}, refusal[0], JSON
        if "input" in request:
            return self.response(request), 200, JSON
        message, reason = self.message(request)
        if request.get("stream"):
            return map(event, self.chunks(message, reason)), 200, {"content-type": "text/event-stream"}
        return reply(message, reason), 200, JSON

    def refusal(self, request):
        if "max_tokens" in request:  # which gpt-5.5 refuses, so no lesson may count on it
            return 400, "Unsupported parameter: 'max_tokens'."
        if "max_completion_tokens" in request and self.has("refuses any token limit"):
            return 422, "Extra inputs are not permitted: max_completion_tokens"
        if request.keys() - KNOWN_FIELDS and self.has("refuses unknown fields"):
            return 400, "Unrecognized request argument supplied."
        if request.get("tool_choice", "auto") != "auto" and self.has("refuses tool_choice"):
            return 400, "Thinking mode does not support this tool_choice."
        if "input" in request and self.has("has no Responses API"):
            return 404, "Not Found"
        if request.get("messages", [{}])[-1].get("role") == "assistant":
            return 400, "The last message must be the user's or a tool's."
        return None

    def message(self, request):
        if "max_completion_tokens" in request and self.has("spends the tokens on thinking"):
            return assistant(content="", reasoning_content="The user wants"), "length"
        if "verbose" in request:
            self.has("hides its prompt")
        if not request.get("tools") or request["messages"][-1]["role"] == "tool" or self.has("never calls"):
            return assistant(content=ANSWER), "stop"
        made = call(f"call_{len(request['messages'])}", name=request["tools"][0]["function"]["name"])
        if self.has("writes broken arguments"):
            made["function"]["arguments"] = '{"location": "Sh'
        return assistant(made), "tool_calls"

    def chunks(self, message, reason):
        if self.has("sends a choice with no delta"):
            yield {"id": "", "choices": []}
            yield {"id": "", "choices": [{"index": 0, "finish_reason": None, "content_filter_results": {}}]}
        yield chunk(role="assistant", content=message["content"])
        for made in message.get("tool_calls", []):
            if self.has("sends a call whole"):
                yield chunk(tool_calls=[{"index": 0, **made}])
                continue
            yield chunk(tool_calls=[{"index": 0, **made, "function": {"name": made["function"]["name"]}}])
            for character in made["function"]["arguments"]:
                yield chunk(tool_calls=[{"index": 0, "function": {"arguments": character}}])
            if self.has("sends a fragment with no function"):
                yield chunk(tool_calls=[{"index": 0, "extra_content": {"google": {"thought_signature": "c2ln"}}}])
        yield chunk(reason)

    def response(self, request):
        if request["input"][-1].get("type") == "function_call_output" or self.has("never calls"):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
        else:
            item = {"type": "function_call", "call_id": "call_a", **call()["function"]}
        return {"id": "resp_1", "object": "response", "status": "completed", "output": [{"id": "item_1", **item}]}


def lesson(name):
    (path,) = NOTEBOOKS.glob(f"{name}_*.ipynb")
    return lessons.read(path)


def run(notebook, names=None):
    """What each code cell prints."""
    names, printed = {} if names is None else names, []
    for cell in lessons.code_cells(notebook):
        with redirect_stdout(StringIO()) as output:
            exec(cell.source, names)
        printed.append(output.getvalue())
    return printed


@pytest.mark.parametrize(
    ("quirks", "expected"),
    [
        (
            ["refuses unknown fields", "sends a choice with no delta"],
            {"06": ANSWER + "|", "07": ANSWER, "08": "keeps that text to itself"},
        ),
        (
            ["spends the tokens on thinking", "sends a call whole", "hides its prompt"],
            {"02": "finish_reason: length", "06": '\n{"location": "Shenzhen"}\n', "08": "keeps that text to itself"},
        ),
        (
            [
                "refuses any token limit",
                "refuses tool_choice",
                "has no Responses API",
                "sends a fragment with no function",
            ],
            {"02": "not permitted", "05": "Thinking mode", "06": '\n{"location": "Shenzhen"}\n', "07": "Not Found"},
        ),
        (["never calls"], dict.fromkeys(["01", "06", "07"], "no second round")),
        (["writes broken arguments"], {"02": "unparsed_arguments", "10": ANSWER}),
    ],
    ids=lambda value: value[0] if isinstance(value, list) else "",
)
def test_every_lesson_finishes_live(live, monkeypatch, quirks, expected):
    monkeypatch.setattr(toolcall_lab, "connect", cache(toolcall_lab.connect))  # connecting costs more than a lesson
    live.default = provider = Provider(*quirks)
    printed = {path.name[:2]: "".join(run(lessons.read(path))) for path in FURTHER}
    for path in CORE:
        try:
            run(lessons.read(path))
        except AssertionError as stop:  # a core lesson is about a call, so without one it stops and says why
            assert quirks == ["never calls"] and "no call" in str(stop)
    assert provider.met == provider.quirks
    for number, words in expected.items():
        assert words in printed[number]


@pytest.mark.parametrize(
    "arguments", ['{"location": "Sh', "", None, "[]", '{"location": 7}', "[" * 100_000], ids=range(6)
)
@pytest.mark.parametrize("reason", ["length", "tool_calls"])
def test_bad_calls_works_on_a_bare_client(server, arguments, reason):
    notebook, names = lesson("further/02"), {}
    notebook.cells = [cell for cell in lessons.code_cells(notebook) if not re.search(r"(?m)^ *exchange\(", cell.source)]
    run(notebook, names)
    server.send(reply(assistant(call(arguments=arguments)), reason))
    server.send(reply())
    http = httpx2.Client(verify=False)  # the server speaks plain HTTP, and loading certificates is slow
    with OpenAI(base_url=server.url, api_key="none", http_client=http) as names["client"]:
        names["exchange"]("How is the weather?")
    _, proposal, result = server.requests[1].body["messages"]
    assert isinstance(json.loads(proposal["tool_calls"][0]["function"]["arguments"]), dict)
    assert ("cut off" in json.loads(result["content"])["error"]) == (reason == "length")


def place_of(words, notebook):
    return max(place for place, cell in enumerate(lessons.code_cells(notebook)) if words in cell.source)


@pytest.mark.parametrize(
    ("number", "cell", "english", "chinese"),
    [
        ("01", "readings =", "Paris is 22.*Tokyo.* 14", "巴黎.*22.*东京.*14"),
        ("02", "helpful_weather)", r'"Beijing"}\)$', r'"北京"}\)$'),
        ("02", "tokens=18", "finish_reason: length", "finish_reason: length"),
        ("02", "Hello!", "finish_reason: stop", "finish_reason: stop"),
        ("03", "planted =", r"save_note\(.*gift cards", r"save_note\(.*礼品卡"),
        ("04", "17 × 38", "646[^}]*$", "646[^}]*$"),
        ("05", "sentence =", '"age": 34', '"age": 34'),
        ("08", '"content"))', "^<tool_call>\n[^\n]*\n</tool_call>$", "^<tool_call>\n[^\n]*\n</tool_call>$"),
        ("08", "second =", "user\n<tool_response>", "user\n<tool_response>"),
        ("09", "guessed =", r"get_current_weather\(", r"get_current_weather\("),
        ("09", "after_one =", r"^[^(]*city[^(]*$", r"^[^(]*城市[^(]*$"),
        ("09", "continued =", r"weather\(.*Tokyo.*22", r"weather\(.*东京.*22"),
        ("10", "run_with_advice,", "round 3.*12°C[^}]*$", "第 3 轮.*12[^}]*$"),
        ("10", "run_either,", "round 2.*25°C", r"weather\({.location.: .小梅住的城市"),
    ],
)
def test_a_recording_shows_what_the_prose_says(number, cell, english, chinese):
    place = place_of(cell, lesson(f"further/{number}"))
    for edition, expected in (("further", english), ("zh/further", chinese)):
        stored = lessons.shown(lessons.code_cells(lesson(f"{edition}/{number}"))[place])
        assert re.search(expected, stored.strip(), re.DOTALL)


@pytest.mark.parametrize(
    ("number", "edit", "cell", "before", "after"),
    [
        ("01", 0, "results[:1]", "add a tool message", "14°C.*22°C"),
        ("01", 1, "readings =", "Paris is 22", "Paris is 14"),
        ("02", 1, "tokens=18", "cut off", "28°C"),
        ("04", 0, '"call_1"', "do not fit", "0.25"),
        ("05", 1, "diagnose(", "additionalProperties", "^$"),
        ("08", 1, "second =", "28°C", "assistant\n  I am a teapot"),
        ("10", 0, "run_with_advice,", "Answered in round 3", "No answer by round 2"),
    ],
)
def test_the_suggested_edit_fixes_the_mistake_or_changes_the_outcome(number, edit, cell, before, after):
    notebook = lesson(f"further/{number}")
    place = place_of(cell, notebook)
    assert re.search(before, lessons.shown(lessons.code_cells(notebook)[place]))
    assert re.search(after, run(list(lessons.variations(notebook))[edit])[place], re.DOTALL)


@pytest.mark.parametrize("path", [*FURTHER, *sorted(NOTEBOOKS.glob("zh/further/*.ipynb"))], ids=lessons.name_of)
def test_a_lesson_has_an_experiment_and_restart_advice_and_fits_80_columns(path):
    notebook = lessons.read(path)
    assert list(lessons.variations(notebook))
    assert "Run All Above Selected Cell" in notebook.cells[0].source
    for version in (notebook, lessons.solved(notebook)):
        code = "\n".join(cell.source for cell in lessons.code_cells(version))
        assert max(map(wcswidth, code.splitlines())) <= 80
