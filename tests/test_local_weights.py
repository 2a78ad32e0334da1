"""Getting the local model's file, from a hub on loopback, and judging a file that is handed over."""

import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

pytest.importorskip("gguf", reason="needs the local extra")

import filelock
import gguf
import numpy

from tests import tiny_model
from toolcall_lab.local import convert, download, room
from toolcall_lab.local.weights import CONVERTED, PUBLISHED, TEMPLATE, find_weights
from toolcall_lab.settings.local import LocalModelError, cache_folder


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("publisher")
    tensors = tiny_model.publish(folder)
    files = {file.name: file.read_bytes() for file in folder.iterdir()}
    convert.convert(folder, folder / "tiny.gguf")
    return SimpleNamespace(tensors=tensors, files=files, gguf=(folder / "tiny.gguf").read_bytes())


@pytest.fixture(autouse=True)
def own_computer(course, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: course / "cache")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(course / "hub-cache"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.delenv("TOOLCALL_LOCAL_MODEL", raising=False)
    set_memory(monkeypatch, total=16e9, available=8e9)


def set_memory(monkeypatch, **memory):
    monkeypatch.setattr(room.psutil, "virtual_memory", lambda: SimpleNamespace(**memory))


class Hub(BaseHTTPRequestHandler):
    """Answers as the hub does for a large file: its facts in headers, and a redirect to its bytes."""

    def do_HEAD(self):
        hub, name = self.server, self.path.rpartition("/")[2]
        if hub.sign_in_page:
            return self.answer(200, {"content-length": 5, "etag": "page"})
        if name not in hub.files:
            return self.answer(hub.refusal, {"content-length": 0})
        facts = {"x-linked-size": len(hub.files[name]), "x-linked-etag": hashlib.sha256(hub.files[name]).hexdigest()}
        store = f"http://localhost:{hub.server_port}/store/{name}"
        self.answer(302, {**facts, "x-repo-commit": "0" * 40, "location": store, "content-length": 0})

    def do_GET(self):
        hub = self.server
        if not self.path.startswith("/store/"):
            return self.do_HEAD()
        start = int(self.headers.get("range", "bytes=0-")[6:-1])
        hub.starts.append(start)
        start = start if hub.resumes else 0
        rest = hub.spoil(hub.files[self.path.removeprefix("/store/")])[start:]
        self.answer(206 if start else 200, {"content-length": len(rest)})
        self.wfile.write(rest[: hub.cuts.pop(0) if hub.cuts else None])

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def hub(tiny, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as running:
        vars(running).update(files={PUBLISHED: tiny.gguf}, starts=[], cuts=[], spoil=bytes, refusal=403)
        vars(running).update(resumes=True, sign_in_page=False)
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{running.server_port}/")
        threading.Thread(target=running.serve_forever, args=(0.005,), daemon=True).start()
        yield running
        running.shutdown()


def refusal():
    with pytest.raises(LocalModelError) as raised:
        find_weights(1)
    return str(raised.value)


def test_the_file_is_downloaded_once_with_its_size_and_a_bar(hub, tiny, capsys):
    assert find_weights(1).path.read_bytes() == tiny.gguf
    out, err = capsys.readouterr()
    assert "Downloading" in out and room.gigabytes(len(tiny.gguf)) in out and "100%" in err
    hub.files = {}
    assert find_weights(1).path == cache_folder() / PUBLISHED
    assert hub.starts == [0] and capsys.readouterr() == ("", "")


def test_a_download_goes_on_after_a_break_and_in_the_next_run(hub, tiny, capsys):
    hub.cuts = [1000, 500, 0]
    assert "goes on from where it stopped" in refusal()
    assert find_weights(1).path.read_bytes() == tiny.gguf
    assert hub.starts == [0, 1000, 1500, 1500] and "Going on" in capsys.readouterr().out


def test_a_mirror_that_cannot_resume_starts_over(hub, tiny):
    hub.cuts, hub.resumes = [1000], False
    assert find_weights(1).path.read_bytes() == tiny.gguf


def test_a_file_that_arrives_damaged_is_not_kept(hub, tiny):
    hub.spoil = lambda data: data[:-1] + bytes([data[-1] ^ 1])
    assert "arrived damaged" in refusal()
    hub.spoil = bytes
    assert find_weights(1).path.read_bytes() == tiny.gguf


def test_a_refused_file_is_converted_from_the_publishers_weights(hub, tiny, capsys):
    hub.files = tiny.files
    weights = find_weights(1)
    assert f"refused {PUBLISHED} (403)" in capsys.readouterr().out
    assert (weights.path.name, weights.quantisation, weights.template) == (CONVERTED, "Q8_0", TEMPLATE)
    assert not list(cache_folder().rglob("*.safetensors"))
    hub.files = {}
    assert find_weights(1) == weights


def test_converting_keeps_the_numbers_and_interleaves_each_heads_halves(tiny, tmp_path, monkeypatch):
    tiny_model.publish(tmp_path)
    monkeypatch.setattr(convert, "_ROWS_AT_ONCE", 50)
    convert.convert(tmp_path, tmp_path / "out.gguf")
    read = {t.name: gguf.dequantize(t.data, t.tensor_type) for t in gguf.GGUFReader(tmp_path / "out.gguf").tensors}
    given = {name: tensor.astype("float32") for name, tensor in tiny.tensors.items()}
    assert numpy.allclose(read["token_embd.weight"], given["model.embed_tokens.weight"], atol=0.03)
    rows = given["model.layers.0.self_attn.q_proj.weight"][[0, 16, 1, 17]]
    assert numpy.allclose(read["blk.0.attn_q.weight"][:4], rows, atol=0.03)


def test_a_hub_in_trouble_is_not_taken_for_a_refusal(hub, tiny):
    hub.files, hub.refusal = tiny.files, 500
    assert "HTTP 500" in refusal() and not hub.starts


def test_no_network_and_a_sign_in_page_get_the_next_step(hub):
    hub.sign_in_page = True
    assert "sign-in page" in refusal()
    hub.shutdown()
    hub.server_close()
    assert "HF_ENDPOINT=" in (told := refusal()) and "TOOLCALL_LOCAL_MODEL" in told


def test_too_little_disk_or_memory_is_said_before_any_download(hub, monkeypatch):
    monkeypatch.setattr(room.shutil, "disk_usage", lambda _folder: SimpleNamespace(free=10))
    assert "of disk" in refusal()
    set_memory(monkeypatch, total=2e9, available=1e9)
    assert "this one has 2.0 GB" in refusal() and not hub.starts


def test_memory_that_is_only_in_use_gets_a_warning(monkeypatch, capsys):
    set_memory(monkeypatch, total=8e9, available=2e8)
    find_weights(1)
    assert "Close other programs" in capsys.readouterr().err


def test_two_commands_do_not_write_one_file(hub):
    cache_folder().mkdir()
    with filelock.FileLock(cache_folder() / "download.lock"):
        assert "Another command" in refusal() and not hub.starts


def test_a_file_in_the_hubs_own_cache_is_used(hub, tiny, course):
    repository = course / "hub-cache" / f"models--{download.GGUF_REPOSITORY.replace('/', '--')}"
    for name, content in (("refs/main", b"abc"), (f"snapshots/abc/{PUBLISHED}", tiny.gguf)):
        (repository / name).parent.mkdir(parents=True)
        (repository / name).write_bytes(content)
    assert repository in find_weights(1).path.parents and not hub.starts


def test_a_named_file_is_known_by_what_is_in_it(hub, tiny, course, monkeypatch):
    (course / "from the 棒.gguf").write_bytes(tiny.gguf)
    (course / "SmolLM3.gguf").write_bytes(tiny.gguf.replace(b"smollm3", b"another"))
    (course / ".env").write_text('TOOLCALL_LOCAL_MODEL = "from the 棒.gguf"  # mine\n', encoding="utf-8")
    ours = find_weights(1)
    assert (ours.name, ours.template) == ("SmolLM3-3B", TEMPLATE) and "Q8_0 at temperature 0" in ours.note
    monkeypatch.setenv("TOOLCALL_LOCAL_MODEL", "SmolLM3.gguf")
    assert find_weights(1).template is None and not hub.starts


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: data[:-40], "cut short"),
        (lambda data: data[:-40_000] + bytes(40_000), "damaged"),
        (lambda data: data[:900], "damaged"),
        (lambda data: data[:24] + bytes(len(data)), "damaged"),
        (lambda data: data[:8] + b"\xff" * 100, "damaged"),
        (lambda data: b"", "damaged"),
        (lambda data: b"<html>Sign in</html>", "not a GGUF"),
    ],
)
def test_a_spoilt_file_is_named_and_left_alone(tiny, course, monkeypatch, spoil, words):
    (course / "m.gguf").write_bytes(spoil(tiny.gguf))
    monkeypatch.setenv("TOOLCALL_LOCAL_MODEL", "m.gguf")
    assert words in (told := refusal()) and "m.gguf" in told and "Copy" in told
    assert (course / "m.gguf").exists()


def test_a_name_that_is_no_file_downloads_nothing(hub, monkeypatch):
    monkeypatch.setenv("TOOLCALL_LOCAL_MODEL", "nowhere.gguf")
    assert "not a file" in refusal() and not hub.starts
