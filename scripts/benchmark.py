"""Measure the course against what it is built on. Every figure is a ratio from this one run.

Needs the dev extra. The local model is timed by scripts.benchmark_local.
"""

import argparse
import contextlib
import io
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import httpx2
import openai
import vcr

from scripts.lessons import ROOT
from toolcall_lab import assemble, connect, diagnose
from toolcall_lab.display import Drawing
from toolcall_lab.errors import NotRecorded
from toolcall_lab.replay.matching import Said
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.settings.course import MARKER, RECORDINGS
from toolcall_lab.wire import CHAT, Json

QUESTION = "What is the weather in Paris today?"

Job = Callable[[], object]


def timings(*jobs: Job, rounds: int) -> list[list[float]]:
    """Each job's times. The jobs take turns, so that a busy moment slows them alike."""
    times: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds):
        for job, taken in zip(jobs, times, strict=True):
            started = time.perf_counter()
            job()
            taken.append(time.perf_counter() - started)
    return times


def medians(*jobs: Job, rounds: int) -> list[float]:
    return [statistics.median(taken) for taken in timings(*jobs, rounds=rounds)]


def report(what: str, *times: float) -> None:
    ours, theirs = times
    print(f"{what:<62}{ours / theirs:6.2f}x  ({ours * 1000:,.2f} ms against {theirs * 1000:,.2f} ms)", flush=True)


def python(*arguments: str) -> Callable[[], bytes]:
    return lambda: subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout


def validation() -> None:
    ours = python("-m", "pytest", "notebooks")
    stock = python("-m", "pytest", "-o", "addopts=", "--noconftest", "-p", "no:xdist", "--nbval", "notebooks")
    times = timings(ours, stock, rounds=5)
    report("pytest notebooks / stock serial nbval", *map(statistics.median, times))
    gains = [slow / fast for fast, slow in zip(*times, strict=True)]
    print(f"  as fast: median {statistics.median(gains):.2f}x, from {min(gains):.2f}x to {max(gains):.2f}x", flush=True)


def start_up() -> None:
    ours, bare = "import toolcall_lab; toolcall_lab.connect()", "import openai"
    ask = python("-m", "toolcall_lab", "ask", QUESTION)
    connected, asked, imported = medians(python("-c", ours), ask, python("-c", bare), rounds=41)
    report("import toolcall_lab and connect() / import openai", connected, imported)
    report("toolcall-lab ask / import openai", asked, imported)
    # psutil, since a child inherits its parent's figure for peak memory.
    measure = "; import psutil; print(psutil.Process().memory_info().rss)"
    used, baseline = (int(python("-c", code + measure)().split()[-1]) for code in (ours, bare))
    print(f"{'memory over import openai':<62}{(used - baseline) / 1e6:6.1f} MB")


def replay() -> None:
    recordings = Recordings(ROOT / RECORDINGS)
    exchanges = {old.key: old for old in recordings if old.endpoint == CHAT and not old.request.get("stream")}.values()
    second_round = max(recordings.about(Said(QUESTION)), key=lambda exchange: len(exchange.request["messages"]))
    hit, body = second_round.request, json.dumps(second_round.response).encode()

    def create(client: openai.OpenAI, request: Json = hit) -> Job:
        return lambda: client.chat.completions.create(**request)

    def miss(client: openai.OpenAI) -> None:
        with contextlib.suppress(NotRecorded):
            create(client, hit | {"messages": [{"role": "user", "content": "Is it snowing in Lima today?"}]})()

    def constant(_: httpx2.Request) -> httpx2.Response:
        return httpx2.Response(200, content=body, headers={"content-type": "application/json"})

    bare = openai.OpenAI(api_key="none", http_client=httpx2.Client(transport=httpx2.MockTransport(constant)))
    ours, tenfold = _client(ROOT), _tenfold_client()
    replayed, floor, larger = medians(create(ours), create(bare), create(tenfold), rounds=500)
    report("replayed create() / SDK on a constant transport", replayed, floor)
    report("a hit, ten times the recordings / the course's own", larger, replayed)
    report(
        "a miss, ten times the recordings / the course's own",
        *medians(lambda: miss(tenfold), lambda: miss(ours), rounds=30),
    )
    with _cassette([exchange.request for exchange in exchanges], body) as taped:
        (tape,) = medians(create(taped), rounds=50)
    report(f"replayed create() / vcrpy on body, {len(exchanges)} entries", replayed, tape)


def _client(course: Path) -> openai.OpenAI:
    os.chdir(course)
    with contextlib.redirect_stdout(io.StringIO()):
        client = connect()[0]
    os.chdir(ROOT)
    return client


def _tenfold_client() -> openai.OpenAI:
    """A throwaway course in which each recording has nine copies with another question."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, RECORDINGS)
        folder.mkdir(parents=True)
        Path(scratch, MARKER).touch()
        for file in (ROOT / RECORDINGS).glob("*.json"):
            for copy in range(10):
                stored = json.loads(file.read_bytes())
                for request in (exchange["request"] for exchange in stored["exchanges"]):
                    question = next(m for m in request.get("messages") or request["input"] if m["role"] == "user")
                    question["content"] += f" ({copy})" if copy else ""
                (folder / f"{copy}-{file.name}").write_text(json.dumps(stored))
        return _client(Path(scratch))


@contextlib.contextmanager
def _cassette(requests: list[Json], body: bytes) -> Iterator[openai.OpenAI]:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["content-length"]))
            self.wfile.write(b"HTTP/1.0 200 OK\r\ncontent-type: application/json\r\n\r\n" + body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server, tempfile.TemporaryDirectory() as scratch:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        client = openai.OpenAI(api_key="none", base_url=url, http_client=httpx2.Client(trust_env=False))
        path, match_on = f"{scratch}/cassette.yaml", ["method", "uri", "body"]
        with vcr.use_cassette(path, record_mode="all"):
            for request in requests:
                client.post(CHAT, body=request, cast_to=object)
        server.shutdown()
        with vcr.use_cassette(path, record_mode="none", match_on=match_on, allow_playback_repeats=True):
            yield client


def growth() -> None:
    def conversation(size: int) -> list[Json]:
        messages: list[Json] = []
        for number in range(size // 2):
            call = {"id": f"c{number}", "type": "function", "function": {"name": "f", "arguments": "{}"}}
            messages.append({"role": "assistant", "tool_calls": [call]})
            messages.append({"role": "tool", "tool_call_id": f"c{number}" if number % 5 else "x", "content": "28"})
        return messages

    def stream(size: int) -> list[Json]:
        pieces = ['{"a": "', *["text"] * size, '"}']
        fragments = ({"index": 0, "id": "c", "function": {"name": "f", "arguments": piece}} for piece in pieces)
        choices = [*({"delta": {"tool_calls": [fragment]}} for fragment in fragments), {"finish_reason": "tool_calls"}]
        return [{"choices": [choice]} for choice in choices]

    jobs: dict[str, tuple[Callable[[int], list[Json]], Callable[[Any], object]]] = {
        "diagnose": (conversation, lambda messages: diagnose({"messages": messages})),
        "show": (conversation, lambda messages: Drawing([messages])._repr_html_()),
        "assemble": (stream, assemble),
    }
    for name, (make, run) in jobs.items():
        for size in (10, 1000):
            timed = medians(partial(run, make(size * 10)), partial(run, make(size)), rounds=15)
            report(f"{name}, size {size * 10:,} / size {size:,}", *timed)


def main() -> None:
    parts = {part.__name__: part for part in (validation, start_up, replay, growth)}
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmark", description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    os.chdir(ROOT)
    os.environ["TOOLCALL_MODE"] = "replay"
    for name in [only] if only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
