import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from tests.course import lay_out
from tests.wire import KEY, QUESTION, assistant, call, chunk, event, reply, result
from toolcall_lab import assemble, connect
from toolcall_lab.errors import RecordingError
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.settings.course import RECORDINGS
from weather_tool import TOOLS, get_current_weather


@pytest.fixture
def recording(live, monkeypatch):
    monkeypatch.setenv("TOOLCALL_MODE", "record")
    return live


def ask(text="深圳", **options):
    client, model = connect()
    return client.chat.completions.create(messages=[{"role": "user", "content": text}], **{"model": model, **options})


def files(course):
    return {path: path.read_bytes() for path in (course / "notebooks").rglob("*") if path.is_file()}


def test_a_recording_is_readable_raw_and_keyless_and_replays(recording, course, monkeypatch):
    recording.send(reply(assistant(content=f"晴 {KEY}", tool_calls=[])), **{"x-account": "acct-1"})
    first = ask(user=KEY)
    (text,) = (content.decode() for content in files(course).values())
    (exchange,) = json.loads(text)["exchanges"]
    assert "深圳" in text and KEY not in text and "acct-1" not in text
    assert exchange["provenance"].keys() == {"model", "server", "date"}
    assert exchange["response"]["choices"][0]["message"]["tool_calls"] == []
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert ask(user="[key hidden]") == first


def test_a_request_is_recorded_once_and_a_failure_never(recording, course):
    recording.send({"error": {"message": "slow down"}}, 429)
    with pytest.raises(openai.RateLimitError):
        ask()
    assert not files(course)
    recording.send(reply())
    assert ask() == ask()
    assert len(recording.requests) == 2


def test_a_stream_is_recorded_only_when_it_is_whole(recording, course, monkeypatch):
    recording.send(event(chunk(content="It")) + event({"error": {"message": "lost"}}), kind="text/event-stream")
    with pytest.raises(openai.APIError):
        list(ask(stream=True))
    assert not files(course)
    recording.send(event(chunk(content="It ")) + event(chunk(content="is.")), kind="text/event-stream")
    list(ask(stream=True))
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert assemble(ask(stream=True)).content == "It is."


def test_a_stream_is_recorded_though_its_reader_stops_at_the_finish(recording, monkeypatch):
    sent = [chunk(content="It "), chunk("stop", content="is."), {"choices": [], "usage": {"total_tokens": 3}}]
    recording.send(b"".join(map(event, sent)), kind="text/event-stream")
    assert any(piece.choices[0].finish_reason for piece in ask(stream=True))
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert [piece.to_dict() for piece in ask(stream=True)] == sent


def says(text):
    return reply(assistant(content=text))


def answer(*arguments, **options):
    return ask(*arguments, **options).choices[0].message.content


def both_rounds(question):
    client, model = connect()
    messages = [{"role": "user", "content": question}]
    message = client.chat.completions.create(model=model, messages=messages, tools=TOOLS).choices[0].message
    messages += [message, result(message.tool_calls[0].id, json.dumps(get_current_weather("Shenzhen")))]
    second = client.chat.completions.create(model=model, messages=messages, tools=TOOLS).choices[0].message
    return message.tool_calls[0].function.arguments, second.content


def test_round_two_is_stored_beside_round_one(recording, monkeypatch):
    recording.send(reply(assistant(call())))
    recording.send(says("Warm."))
    recorded = both_rounds("Is it warm?")
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert both_rounds("Is it warm?") == recorded


@pytest.mark.parametrize("model", ["mock-model", Recordings.of_the_course().model])
def test_whatever_is_recorded_a_lesson_replays_and_prints_as_before(live, course, monkeypatch, capsys, model):
    lay_out(course)
    (course / ".env").write_text((course / ".env").read_text().replace("mock-model", model))
    (course / ".env").write_text((course / ".env").read_text() + 'TOOLCALL_EXTRA_BODY={"seed": 1}')
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    before, shipped = (both_rounds(QUESTION["content"]), capsys.readouterr().out), files(course)

    monkeypatch.setenv("TOOLCALL_MODE", "record")
    live.send(reply(assistant(call(arguments='{"location": "Shenzhen, China"}'))))
    live.send(says("Another answer."))
    assert both_rounds(QUESTION["content"]) == ('{"location": "Shenzhen, China"}', "Another answer.")
    capsys.readouterr()

    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert (both_rounds(QUESTION["content"]), capsys.readouterr().out) == before
    assert shipped.items() < files(course).items()


def test_each_model_is_asked_itself_and_keeps_its_own_reply(recording, monkeypatch, capsys):
    recording.send(says("first"))
    recording.send(says("second"))
    assert [answer(), answer(model="other"), answer(), answer(model="other")] == ["first", "second"] * 2
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert [answer(model="mock-model"), answer(model="other")] == ["first", "second"]
    capsys.readouterr()
    assert answer() == "second"
    assert "recorded from other" in capsys.readouterr().out


def test_a_changed_extra_body_is_asked_again_and_beats_a_renamed_older_file(recording, course, monkeypatch):
    recording.send(says("old"))
    ask()
    (old,) = files(course)
    for name in ("0.json", "zzz.json"):
        shutil.copy(old, old.with_name(name))
    monkeypatch.setenv("TOOLCALL_EXTRA_BODY", '{"token": "a secret"}')
    recording.send(says("new"))
    assert answer() == answer() == "new"
    assert not any(b"a secret" in content for content in files(course).values())
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert answer() == "new"


def test_recording_at_once_loses_nothing(recording, monkeypatch):
    recording.default = lambda sent: (says(str(sent["seed"])), 200, {})
    client, model = connect()

    def seeded(seed):
        return client.chat.completions.create(model=model, messages=[QUESTION], seed=seed).choices[0].message.content

    with ThreadPoolExecutor(4) as threads:
        recorded = list(threads.map(seeded, range(24)))
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    client, model = connect()
    assert list(map(seeded, range(24))) == recorded == list(map(str, range(24)))


def test_a_folder_that_cannot_be_written_is_found_before_paying(recording, course):
    (course / "notebooks").mkdir(exist_ok=True)
    (course / RECORDINGS).touch()
    with pytest.raises(RecordingError, match="cannot be written"):
        ask()
    assert not recording.requests


def test_a_reply_too_large_to_read_back_is_handed_over_and_not_stored(recording, course, monkeypatch, capsys):
    monkeypatch.setattr("toolcall_lab.replay.files.MAX_FILE_BYTES", 1_000_000)
    recording.send(says("x" * 1_000_000))
    assert len(answer()) == 1_000_000
    assert "not stored" in capsys.readouterr().out and not files(course)
