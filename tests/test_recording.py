import json
import os
import shutil
import subprocess
import sys

import openai
import pytest
from nbformat import v4

from scripts import lessons
from tests.wire import KEY, QUESTION, assistant, chunk, event, reply
from toolcall_lab import assemble, connect
from toolcall_lab.settings.course import FIRST_LESSON, RECORDINGS


@pytest.fixture
def recording(live, monkeypatch):
    monkeypatch.setenv("TOOLCALL_MODE", "record")
    return live


def ask(text="深圳", **options):
    client, model = connect()
    return client.chat.completions.create(model=model, messages=[{"role": "user", "content": text}], **options)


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


@pytest.fixture
def small_course(live, course):
    """A copy of the project with one lesson and one city, and a way to run its recording script."""
    for name in ("scripts", "toolcall_lab"):
        shutil.copytree(lessons.ROOT / name, course / name)
    source = (lessons.ROOT / "weather_tool.py").read_text(encoding="utf-8")
    (course / "weather_tool.py").write_text(source + "\nSAMPLE_CITIES.clear()\n", encoding="utf-8")
    cell = f"""from toolcall_lab import connect
client, model = connect()
print(client.chat.completions.create(model=model, messages=[{QUESTION}]).choices[0].message.content)"""
    lessons.write(v4.new_notebook(cells=[v4.new_code_cell(cell)]), course / "notebooks" / FIRST_LESSON)
    environment = os.environ | {"PYTHONPATH": str(course)}
    return lambda: subprocess.run([sys.executable, "-m", "scripts.record"], capture_output=True, env=environment)


def test_the_script_records_and_refreshes_and_a_failed_run_changes_nothing(small_course, live, course):
    live.default = lambda _: (reply(), 200, {})
    assert small_course().returncode == 0
    assert "It is 28°C." in lessons.read(course / "notebooks" / FIRST_LESSON).cells[0].outputs[0].text
    assert len(list((course / RECORDINGS).iterdir())) == 2

    before = files(course)
    live.send(reply(assistant(content="A newer answer.")))
    live.default = lambda _: ({"error": {"message": "no credit"}}, 402, {})
    failed = small_course()
    assert failed.returncode == 1 and b"Nothing was changed" in failed.stderr
    assert files(course) == before
