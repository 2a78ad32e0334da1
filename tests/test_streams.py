import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion, ChatCompletionChunk, ChatCompletionMessage

from tests.wire import QUESTION, call, chunk, event, reply
from toolcall_lab import assemble, connect
from toolcall_lab.errors import CourseError

A, B, NAME = '{"location": "Paris"}', '{"location": "Tokyo"}', "get_current_weather"


def piece(arguments, name=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def assembled(*chunks):
    message = assemble(ChatCompletionChunk.construct(**fields) for fields in chunks)
    assert isinstance(message, ChatCompletionMessage)
    return message.to_dict()


@pytest.mark.parametrize(
    "chunks",
    [
        [
            piece(A[:5], NAME, index=0, id="a"),
            piece(B[:5], NAME, index=1, id="b"),
            piece(A[5:], index=0),
            piece(B[5:], index=1),
        ],
        [piece(A[:5], NAME, id="a"), piece(A[5:]), piece(B, NAME, id="b")],
        [piece(A, NAME, index=0, id="a"), piece("", NAME, index=0, id="b"), piece(B, "", index=0, id="")],
        [
            piece(A[:5], NAME, id="a"),
            piece(B[:5], NAME, id="b"),
            piece(A[5:], NAME, id="a"),
            piece(B[5:], NAME, id="b"),
        ],
        [
            piece(A[:5], NAME, index=0, id="a"),
            piece(A[5:], index=0, id="new"),
            piece(json.loads(B), NAME, index=1, id="b"),
        ],
        [
            {"choices": []},
            piece(A, NAME, index=3, id="a"),
            chunk("stop"),
            piece(B, NAME, index=4, id="b"),
            chunk("stop"),
        ],
    ],
    ids=["interleaved", "no index", "one index", "repeated labels", "fresh id, object", "no choices, two ends"],
)
def test_two_calls_come_out_whole(chunks):
    assert assembled(*chunks) == {"role": "assistant", "tool_calls": [call("a", A), call("b", B)]}


@pytest.mark.parametrize("call_id", ["", "same"])
@pytest.mark.parametrize("split", [False, True])
def test_calls_with_no_id_or_index_of_their_own_stay_apart(call_id, split):
    second = [piece("", NAME, id=call_id), piece(B)] if split else [piece(B, NAME, id=call_id)]
    calls = assembled(piece(A, NAME, id=call_id), *second)["tool_calls"]
    assert [made["function"] for made in calls] == [{"name": NAME, "arguments": text} for text in (A, B)]
    assert len({made["id"] for made in calls} - {""}) == 2


def test_reasoning_and_signatures_are_kept_and_labels_are_not_doubled():
    text = {"type": "reasoning.text", "index": 0, "format": "v1"}
    sealed = [{"type": "reasoning.encrypted", "index": 0, "data": data} for data in ("x", "y")]
    signature = {"google": {"thought_signature": "sig"}}
    assert assembled(
        chunk(role="assistant", reasoning_content="", name="MiniMax AI", content="<think>a"),
        chunk(role="assistant", reasoning="Let me ", reasoning_details=[text | {"text": "Let me "}]),
        chunk(role="", reasoning="see.", reasoning_details=[text | {"text": "see."}], name="MiniMax AI"),
        chunk(reasoning_details=[text | {"signature": "sig"}, *sealed], content=[{"type": "text", "text": "</think>"}]),
        piece(A, NAME, index=0, id="a"),
        chunk(tool_calls=[{"index": 0, "extra_content": signature}]),
    ) == {
        "role": "assistant",
        "name": "MiniMax AI",
        "content": "<think>a</think>",
        "reasoning_content": "",
        "reasoning": "Let me see.",
        "reasoning_details": [text | {"text": "Let me see.", "signature": "sig"}, *sealed],
        "tool_calls": [call("a", A, extra_content=signature)],
    }


def test_a_call_that_was_cut_off_cannot_be_run(capsys):
    (made,) = assembled(piece(A[:9], NAME, index=0, id="a"), chunk("length"))["tool_calls"]
    assert json.loads(made["function"]["arguments"]) == {"unparsed_arguments": A[:9]}
    assert "not one JSON object" in capsys.readouterr().out


@pytest.mark.parametrize(
    "chunks",
    [
        [piece("", "delete_notes", index=0, id="a")],
        [piece(None, "delete_", index=0, id="a"), {"choices": []}],
        [piece(A[:-1], NAME, index=0, id="a")],
        [piece(A, NAME, index=0, id="a"), piece("", "delete_notes", index=1, id="b")],
        [piece(A, NAME, index=0, id="a"), chunk("stop"), piece("", "delete_notes", index=1, id="b")],
    ],
)
def test_a_stream_that_stops_inside_a_call_raises(chunks):
    with pytest.raises(CourseError, match="before the call .* was finished"):
        assembled(*chunks)


@pytest.mark.parametrize(("reason", "arguments"), [("tool_calls", {}), ("STOP", {}), ("length", None), ("error", None)])
def test_no_arguments_mean_none_only_if_the_model_stopped_by_itself(reason, arguments):
    (made,) = assembled(piece("", "delete_notes", index=0, id="a"), chunk(reason), chunk("stop"))["tool_calls"]
    assert json.loads(made["function"]["arguments"]) == ({"unparsed_arguments": ""} if arguments is None else {})


@pytest.mark.parametrize(
    "chunks",
    [
        [piece("", "get_", index=0, id="a"), piece("", "current_weather", index=0), piece(A, index=0)],
        [piece(None, "get_", id="a"), piece(A, "current_weather", id="a")],
        [piece("", "get_", index=0, id="a"), piece(A, NAME, index=0)],
        [piece(A, NAME, index=0, id="a"), piece(A, NAME, index=0, id="a")],
        [piece(A.replace(" ", ""), NAME, index=0, id="a"), piece(A, NAME, index=1, id="a")],
        [piece(A[:5], NAME, index=0, id="a"), piece(A[5:], index=0), piece(A, NAME, index=0, id="a")],
        [piece("{}", NAME, index=0, id="a"), piece(A, NAME, index=0, id="a")],
        [piece(A, NAME, index=0, id="a"), piece("", NAME, index=1, id="a")],
        [piece(A, NAME, index=0, id="a"), piece("", "", index=1, id="b")],
    ],
    ids=["name in two", "no index", "name grows", "twice", "new index", "then whole", "placeholder", "echo", "blank"],
)
def test_one_call_never_becomes_two(chunks):
    assert assembled(*chunks, chunk("tool_calls"))["tool_calls"] == [call("a", A)]


@pytest.mark.parametrize("ids", [("a", "b"), (None, None)])
def test_the_same_call_made_twice_stays_two(ids):
    chunks = [piece("{}", "roll_die", index=index, id=call_id) for index, call_id in enumerate(ids)]
    assert len(assembled(*chunks, chunk("tool_calls"))["tool_calls"]) == 2


def test_a_stream_with_no_finish_reason_says_so(capsys):
    assert assembled(chunk(content="It is"))["content"] == "It is"
    assert "no finish_reason" in capsys.readouterr().out


def test_the_events_of_the_sdks_stream_helper(live):
    first = chunk(role="assistant", content="Hm.", tool_calls=[call("a", A[:5], index=0)])
    chunks = [
        {**each, "object": "chat.completion.chunk"} for each in (first, piece(A[5:], index=0), chunk("tool_calls"))
    ]
    live.send(map(event, chunks), kind="text/event-stream")
    client, model = connect()
    with client.chat.completions.stream(model=model, messages=[QUESTION]) as events:
        assert assemble(events).to_dict() == {"role": "assistant", "content": "Hm.", "tool_calls": [call("a", A)]}


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ([{"type": "response.created"}], "Responses"),
        (ChatCompletion.construct(**reply()), "not a stream"),
        (None, "not a"),
    ],
)
def test_what_cannot_be_assembled_is_named(given, words):
    with pytest.raises(CourseError, match=words):
        assemble(given)


def test_an_error_or_a_used_up_stream_raises():
    with pytest.raises(CourseError, match="overloaded"):
        assembled(chunk(content="It"), {"error": {"message": "overloaded"}})
    with pytest.raises(CourseError, match="read once"):
        assembled()


@given(st.dictionaries(st.text("a{}"), st.text('a{}"深')), st.integers(1, 5), st.booleans())
def test_any_cutting_of_the_arguments_joins_up_again(arguments, size, repeat_labels):
    text = json.dumps(arguments)
    labels = {"name": NAME, "id": "a"} if repeat_labels else {}
    pieces = [piece(text[at : at + size], index=0, **labels) for at in range(0, len(text), size)]
    assert assembled(piece("", NAME, index=0, id="a"), *pieces)["tool_calls"] == [call("a", text)]


@pytest.mark.parametrize("is_cut", [False, True])
@pytest.mark.parametrize(
    ("api", "events"),
    [
        ("chat", [piece("", "delete_notes", index=0, id="a"), chunk("tool_calls")]),
        ("responses", [{"type": "response.created"}, {"type": "response.completed", "response": {"output": []}}]),
    ],
)
def test_a_stream_that_broke_off_is_not_recorded(live, course, monkeypatch, capsys, api, events, is_cut):
    monkeypatch.setenv("TOOLCALL_MODE", "record")
    live.send(map(event, events[:1] if is_cut else events), kind="text/event-stream")
    client, model = connect()
    if api == "chat":
        list(client.chat.completions.create(model=model, messages=[QUESTION], stream=True))
    else:
        list(client.responses.create(model=model, input=[QUESTION], stream=True))
    assert len(list(course.rglob("*.json"))) == (0 if is_cut else 1)
    assert ("not stored" in capsys.readouterr().out) is is_cut
