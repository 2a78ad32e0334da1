"""scripts.serve, on loopback, with a mock in place of llama.cpp."""

import asyncio
import json
import socket
import threading
from contextlib import asynccontextmanager
from types import SimpleNamespace

import httpx2
import pytest
from tornado.netutil import bind_sockets

from scripts.serve import questions
from scripts.serve.__main__ import main
from scripts.serve.rehearse import rehearse
from scripts.serve.server import addresses, serving
from tests.wire import KEY, QUESTION, assistant, call, reply
from toolcall_lab.settings.local import LocalServer

CHAT = "/v1/chat/completions"
ASKED = {"model": "any", "messages": [QUESTION]}
SCRIPT = b"console.log(1);\n" * 100
SETTINGS = {"jupyter-config-data": {"litePluginSettings": {"kernel": {"loadPyodideOptions": {"env": {"A": "b"}}}}}}


@pytest.fixture
def site(tmp_path):
    for name in ("index.html", "lab-zh/index.html", "a.mjs", "a.js", "a.wasm", "第 1 课.ipynb", ".env", ".git/config"):
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_bytes(SCRIPT)
    (tmp_path / "site/jupyter-lite.json").write_text(json.dumps(SETTINGS))
    return tmp_path / "site"


@asynccontextmanager
async def classroom(site, server=None):
    sockets = bind_sockets(0, "127.0.0.1")
    model = server and LocalServer(server.url + "/v1/", KEY, "mock-model")
    url = f"http://127.0.0.1:{sockets[0].getsockname()[1]}"
    async with serving(sockets, site, model), httpx2.AsyncClient(base_url=url, verify=False, timeout=30) as http:
        yield http


def fetch(site, path, server=None, method="GET", **options):
    async def once():
        async with classroom(site, server) as http:
            return await http.request(method, path, **options)

    return asyncio.run(once())


def ask(site, server, path=CHAT, **fields):
    return fetch(site, path, server, "POST", json=ASKED | fields)


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/", "text/html"),
        ("/lab-zh?path=a", "text/html"),
        ("/a.js?_=1", "text/javascript"),
        ("/a.mjs", "text/javascript"),
        ("/a.wasm", "application/wasm"),
        ("/第 1 课.ipynb", "application/json"),
    ],
)
def test_a_file_comes_compressed_and_with_its_type_whatever_the_system_says(site, monkeypatch, path, kind):
    monkeypatch.setattr("mimetypes.guess_type", lambda *_, **__: ("text/plain", None))
    got = fetch(site, path, follow_redirects=True)
    assert got.content == SCRIPT and got.headers["content-type"].startswith(kind)
    assert got.num_bytes_downloaded < len(SCRIPT) / 10
    assert got.url.query.decode() == path.partition("?")[2]
    assert fetch(site, "/a.js", headers={"accept-encoding": "identity"}).num_bytes_downloaded == len(SCRIPT)


def test_a_browser_checks_its_copy_and_gets_a_corrected_file_at_once(site):
    async def visits():
        async with classroom(site) as http:
            first = await http.get("/a.js")
            known = {"if-none-match": first.headers["etag"]}
            assert first.headers["cache-control"] == "no-cache"
            assert (await http.get("/a.js", headers=known)).status_code == 304
            (site / "a.js").write_text("corrected")
            assert (await http.get("/a.js", headers=known)).text == "corrected"

    asyncio.run(visits())


@pytest.mark.parametrize(
    "path",
    ["/.env", "/.git/config", "/%2e%2e/private", "/..%5cprivate", "/link", "/a%00", "/a.js/b", "/empty/", "/v1/models"],
)
def test_nothing_but_the_sites_files_can_be_read(site, server, path):
    (site.parent / "private").write_text(KEY)
    (site / "link").symlink_to(site.parent / "private")
    (site / "empty").mkdir()
    assert fetch(site, path, server).status_code == 404 and not server.requests


def test_kernels_hear_of_the_model_only_when_there_is_one_and_never_of_its_key(site, server):
    assert fetch(site, "/jupyter-lite.json").json() == SETTINGS and ask(site, None).status_code == 405
    got = fetch(site, "/jupyter-lite.json", server)
    assert got.json()["jupyter-config-data"]["litePluginSettings"]["kernel"]["loadPyodideOptions"]["env"] == {
        "A": "b",
        "TOOLCALL_CLASS_URL": str(got.url.join("/v1/")),
        "TOOLCALL_CLASS_MODEL": "mock-model",
    }


@pytest.mark.parametrize(
    ("path", "fields", "sent"),
    [
        (CHAT, {}, {"max_tokens": 256}),
        (CHAT, {"max_completion_tokens": 10, "verbose": True}, {"max_tokens": 10, "verbose": True}),
        (CHAT, {"max_tokens": -1, "max_completion_tokens": 10**6}, {"max_tokens": 256}),
        ("/v1/responses", {"max_output_tokens": 999}, {"max_output_tokens": 256}),
    ],
)
def test_a_question_reaches_the_model_with_a_limit_on_the_reply(site, server, path, fields, sent):
    server.send(reply())
    assert ask(site, server, path, **fields).json() == reply()
    (request,) = server.requests
    assert (request.path, request.body, request.headers["authorization"]) == (path, ASKED | sent, f"Bearer {KEY}")


@pytest.mark.parametrize(
    ("path", "options", "status"),
    [
        (CHAT, {"json": ASKED | {"n_predict": -1}}, 400),
        (CHAT, {"json": ASKED | {"n": 50}}, 400),
        (CHAT, {"json": {"messages": [{"content": [{"type": "image_url"}]}]}}, 400),
        (CHAT, {"json": ASKED | {"user": "x" * 64_000}}, 413),
        (CHAT, {"json": [ASKED]}, 400),
        (CHAT, {"content": json.dumps(ASKED), "headers": {"content-type": "text/plain"}}, 400),
        ("/v1/completions", {"json": ASKED}, 405),
        ("/props", {"json": ASKED}, 405),
    ],
)
def test_anything_else_never_reaches_it(site, server, path, options, status):
    assert fetch(site, path, server, "POST", **options).status_code == status and not server.requests


def test_the_models_refusal_is_passed_on_and_an_endless_reply_is_not(site, server):
    server.send({"error": {"message": "too long"}}, 400)
    refused = ask(site, server)
    assert (refused.status_code, refused.json()) == (400, {"error": {"message": "too long"}})
    server.send(b"x" * 1_000_001)
    assert ask(site, server).json()["error"]["code"] == "too_large"


def stalling(release, first=b""):
    yield first
    release.wait(30)
    yield b"{}"


def test_a_crowd_gets_an_answer_or_busy_while_files_are_still_served(site, server, monkeypatch, capsys):
    monkeypatch.setattr(questions, "MOST_WAITING", 4)
    release = threading.Event()
    server.default = lambda _: (stalling(release), 200, {})

    async def crowd():
        async with classroom(site, server) as http:
            replies = asyncio.as_completed([http.post(CHAT, json=ASKED) for _ in range(30)])
            assert [(await next(replies)).json()["error"]["code"] for _ in range(26)] == ["busy"] * 26
            assert (await http.get("/a.js")).content == SCRIPT
            release.set()
            assert [(await answered).status_code for answered in replies] == [200] * 4
            assert (await http.post(CHAT, json=ASKED)).status_code == 200

    asyncio.run(crowd())
    assert "Still waiting: 4." in capsys.readouterr().out


def test_a_wait_has_an_end_in_a_stream_too(site, server, monkeypatch):
    monkeypatch.setattr(questions, "LONGEST_WAIT", 0.05)
    server.send(stalling(server.finished))
    assert ask(site, server).json()["error"]["code"] == "busy"
    server.send(stalling(server.finished, b"data: {}\n\n"), kind="text/event-stream")
    assert '"code": "busy"' in ask(site, server, stream=True).text


def test_a_stream_comes_as_it_is_written_and_a_learner_who_leaves_frees_a_place(site, server, monkeypatch):
    monkeypatch.setattr(questions, "MOST_WAITING", 1)
    server.send(stalling(server.finished, b"data: 1\n\n"), kind="text/event-stream")
    server.send(reply())

    async def leave():
        async with classroom(site, server) as http:
            async with http.stream("POST", CHAT, json=ASKED | {"stream": True}) as stream:
                assert await anext(stream.aiter_lines()) == "data: 1"
            while (await http.post(CHAT, json=ASKED)).status_code == 503:
                await asyncio.sleep(0.01)

    asyncio.run(asyncio.wait_for(leave(), 20))
    assert len(server.requests) == 2


def test_a_model_that_has_stopped_is_a_message(site):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        got = ask(site, SimpleNamespace(url=f"http://127.0.0.1:{deaf.getsockname()[1]}"))
    assert got.json()["error"]["code"] == "model_stopped"


def test_the_address_to_give_out_is_one_that_others_can_reach(monkeypatch):
    networks = {"lo": "127.0.0.1", "Wi-Fi": "192.0.2.7", "cable": "169.254.0.9", "off": "192.0.2.8"}
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=ip)] for name, ip in networks.items()}
    monkeypatch.setattr("psutil.net_if_addrs", lambda: entries)
    monkeypatch.setattr("psutil.net_if_stats", lambda: {name: SimpleNamespace(isup=name != "off") for name in networks})
    assert addresses("0.0.0.0", 8000) == ["http://192.0.2.7:8000/  (Wi-Fi)"]
    del entries["Wi-Fi"]
    assert "this computer only" in addresses("0.0.0.0", 8000)[0]


def test_a_missing_site_or_a_taken_port_is_a_message(site, server):
    with pytest.raises(SystemExit, match="python -m scripts.site"):
        main([str(site.parent), "--host", "127.0.0.1"])
    with pytest.raises(SystemExit, match="Try another --port"):
        main([str(site), "--host", "127.0.0.1", "--port", str(server.server_port)])


def test_thirty_simulated_learners_each_do_both_rounds(site, server, capsys, monkeypatch):
    monkeypatch.setattr(questions, "MOST_WAITING", 30)
    server.socket.listen(64)
    server.default = lambda sent: (reply() if sent["messages"][1:] else reply(assistant(call())), 200, {})
    asyncio.run(rehearse(LocalServer(server.url + "/v1/", KEY, "mock-model"), 30, site))
    assert "30 learners: 30 answered" in capsys.readouterr().out and len(server.requests) == 60
    assert len({request.body["messages"][0]["content"] for request in server.requests}) == 30
