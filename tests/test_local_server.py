"""llama.cpp's real server, on a tiny model of noise."""

import json
import subprocess
import sys
import time

import httpx2
import openai
import pytest

pytest.importorskip("xllamacpp", reason="needs the local extra")

from tests import tiny_model
from toolcall_lab import connect
from toolcall_lab.cli.local import model_for_notebooks
from toolcall_lab.local import local_model
from toolcall_lab.local.convert import convert
from toolcall_lab.settings.local import LocalModelError, LocalServer, running_server

OWN = [{"role": "user", "content": "A question of my own"}]


@pytest.fixture(autouse=True)
def weights(course, monkeypatch):
    tiny_model.publish(course)
    convert(course, course / "tiny.gguf")
    monkeypatch.setenv("TOOLCALL_LOCAL_MODEL", "tiny.gguf")
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: course / "cache")
    monkeypatch.setattr("toolcall_lab.local.server.MOST_THREADS", 1)
    return course / "tiny.gguf"


def test_it_serves_its_users_kernels_and_nobody_else_until_the_command_ends():
    with model_for_notebooks(chinese=False):
        client, model = connect()
        reply = client.chat.completions.create(model=model, messages=OWN, max_tokens=0, extra_body={"verbose": True})
        assert reply.model == "SmolLM3-3B" and "Be brief" in reply.to_dict()["__verbose"]["prompt"]
        with pytest.raises(openai.BadRequestError, match="Start a new list of messages"):
            client.chat.completions.create(model=model, messages=[{"role": "user", "content": "x" * 5000}])

        server = running_server()
        assert server.url.startswith("http://127.0.0.1:")
        page = {"origin": "http://localhost:9"}
        refused = httpx2.post(server.url + "chat/completions", json={"messages": OWN}, headers=page)
        assert refused.status_code == 401 and not refused.headers.get("access-control-allow-origin")
    assert server.state() == "absent" and running_server() is None


def test_it_ends_with_a_command_that_is_killed():
    program = (
        "from toolcall_lab.local import local_model\n"
        "with local_model() as model: model.wait(); print(f'\"{model.url}\"', flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
        server = LocalServer(json.loads(command.stdout.readline()), "", "")
        assert server.state() == "ready"
        command.kill()
    deadline = time.monotonic() + 30
    while server.state() != "absent":
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data.replace(b"smollm3", b"unheard"), "unheard"),
        (lambda data: data[:-9000] + b"\xff" * 1000 + data[-8000:], "invalid data"),
    ],
)
def test_a_file_that_the_engine_cannot_load_is_explained_in_its_words(weights, spoil, words):
    weights.write_bytes(spoil(weights.read_bytes()))
    with local_model() as model, pytest.raises(LocalModelError, match=rf"(?s){words}.*damaged.*tiny\.gguf"):
        model.wait()


def test_a_cache_that_cannot_be_written_is_explained(course, monkeypatch):
    monkeypatch.delenv("TOOLCALL_LOCAL_MODEL")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(course))
    monkeypatch.setenv("HF_ENDPOINT", "http://hub.invalid")
    monkeypatch.setattr("toolcall_lab.local.room.refuse_too_little_memory", lambda *_: None)
    (course / "cache").touch()
    with pytest.raises(LocalModelError, match="cannot be read or written"), local_model():
        pass
