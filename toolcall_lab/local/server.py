"""Running llama.cpp's server for as long as a command needs it."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import IO, TYPE_CHECKING

import httpx2

from toolcall_lab.language import _
from toolcall_lab.settings.course import shipped_course
from toolcall_lab.settings.local import CONTEXT_TOKENS, LocalModelError, LocalServer
from toolcall_lab.wire import CHAT, Json, clip

if TYPE_CHECKING:
    from toolcall_lab.local.weights import Weights

ENGINE = Path(__file__).with_name("engine.py")
EXTRA = ("xllamacpp", "filelock", "gguf", "huggingface_hub", "ml_dtypes", "psutil", "safetensors", "tqdm")
MOST_THREADS = 8
LONGEST_REPLY = 512  # tokens, unless the request says otherwise


@dataclass(frozen=True)
class LocalModel(LocalServer):
    note: str
    weights: Path
    process: "subprocess.Popen[bytes]" = field(repr=False)
    log: IO[bytes] = field(repr=False)

    def wait(self, until: tuple[str, ...] = ("ready",)) -> None:
        """Return once the model has loaded, or say why it will not."""
        while self.process.poll() is None:
            if self.state() in until:
                return
            time.sleep(0.05)
        self.log.seek(0)
        words = clip(self.log.read().decode(errors="replace"), 500) or f"exit code {self.process.returncode}"
        message = _(
            "The local model stopped: {words}\n"
            "If memory ran out, close other programs and try again. If not, its file may be damaged: {path}"
        )
        raise LocalModelError(message.format(words=words, path=self.weights))

    def wait_until_listening(self) -> None:
        self.wait(until=("loading", "ready"))

    def warm(self, tools: list[Json]) -> None:
        """Have the model read the system text and the tools, which the next request then shares."""
        self.wait()
        request = {"messages": [{"role": "user", "content": "?"}], "tools": tools, "max_tokens": 1}
        with suppress(httpx2.TransportError):
            headers = {"authorization": f"Bearer {self.key}"}
            httpx2.post(self.url + CHAT, json=request, headers=headers, trust_env=False, timeout=None)


@contextmanager
def local_model(slots: int = 1) -> Iterator[LocalModel]:
    """Find or fetch the weights, and serve them to `slots` requests at a time. The model is still loading."""
    _require_the_extra()
    from toolcall_lab.local.weights import find_weights

    try:
        weights = find_weights(slots)
    except OSError as error:  # under a request, the SDK would call it a connection error
        message = _("The model's file cannot be read or written: {reason}\nPut that right, and run the command again.")
        raise LocalModelError(message.format(reason=error)) from None
    port, key = free_port(), secrets.token_urlsafe()
    settings = engine_settings(weights, slots) | {"port": port, "api_keys": [key]}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen([sys.executable, ENGINE], stdin=subprocess.PIPE, stdout=log, stderr=log, bufsize=0) as process,
    ):
        try:
            assert process.stdin
            process.stdin.write(json.dumps(settings).encode() + b"\n")  # not as arguments, which other users can read
            url = f"http://127.0.0.1:{port}/v1/"
            yield LocalModel(url, key, weights.name, weights.note, weights.path, process, log)
        finally:
            process.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return int(free.getsockname()[1])


def _require_the_extra() -> None:
    if all(map(find_spec, EXTRA)):
        return
    in_a_clone = (shipped_course() / "pyproject.toml").is_file()
    project = f'-e "{shipped_course()}[local]"' if in_a_clone else '"toolcall-lab[local]"'
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    # An environment that uv or uvx made has no pip.
    install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
    message = _("--local needs the extra named local, which is not installed. Install it with:\n{command}")
    raise LocalModelError(message.format(command=f"{install} {project}"))


def engine_settings(weights: "Weights", slots: int) -> Json:
    import psutil

    cores = psutil.cpu_count(logical=False) or 2
    if sys.platform == "linux":  # threads that outnumber the cores this process may use slow each other badly
        cores = min(cores, len(os.sched_getaffinity(0)))
    cores = min(cores, MOST_THREADS)
    return {
        "model.path": str(weights.path),
        "model_alias": [weights.name],
        "chat_template": weights.template.read_text(encoding="utf-8") if weights.template else "",
        "sampling.temp": 0,
        "n_ctx": CONTEXT_TOKENS * slots,
        "n_parallel": slots,
        "n_predict": LONGEST_REPLY,
        "n_batch": 128,  # a request that was stopped is dropped between batches, so none may take long
        "check_tensors": True,
        "cache_ram_mib": 256,  # for prompts that have left their slot; llama.cpp would take 8 GB
        "cpuparams.n_threads": cores,
        "cpuparams_batch.n_threads": cores,
        "hostnames": ["127.0.0.1"],
        "cors_origins": "",
        "cors_credentials": False,
        "endpoint_slots": False,
        "ui": False,
        "verbosity": 1,  # errors only, so that no conversation is written anywhere
    }
