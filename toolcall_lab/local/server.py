"""Running llama.cpp's server for as long as a command needs it."""

import json
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, TYPE_CHECKING

import httpx2

from toolcall_lab.language import _
from toolcall_lab.settings.local import CONTEXT_TOKENS, LocalModelError, LocalServer
from toolcall_lab.wire import Json, clip

if TYPE_CHECKING:
    from toolcall_lab.local.weights import Weights

ENGINE = Path(__file__).with_name("engine.py")
LONGEST_REPLY = 512  # tokens, unless the request says otherwise


@dataclass(frozen=True)
class LocalModel(LocalServer):
    note: str
    process: "subprocess.Popen[bytes]" = field(repr=False)
    log: IO[bytes] = field(repr=False)

    def wait(self) -> None:
        """Return once the model has loaded."""
        with httpx2.Client(trust_env=False) as http:
            while self.process.poll() is None:
                with suppress(httpx2.TransportError):
                    if http.get(self.url + "health").is_success:
                        return
                time.sleep(0.1)
        self.log.seek(0)
        raise LocalModelError(_("The local model stopped: {words}").format(words=clip(self.log.read().decode(), 600)))


@contextmanager
def local_model(slots: int = 1) -> Iterator[LocalModel]:
    """Find or fetch the weights, and serve them to `slots` requests at a time. The model is still loading."""
    from toolcall_lab.local.weights import find_weights

    weights = find_weights()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    key = secrets.token_urlsafe()
    settings = engine_settings(weights, slots) | {"port": port, "api_keys": [key]}
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen([sys.executable, ENGINE], stdin=subprocess.PIPE, stdout=log, stderr=log, bufsize=0) as process,
    ):
        try:
            assert process.stdin
            process.stdin.write(json.dumps(settings).encode() + b"\n")  # not as arguments, which other users can read
            yield LocalModel(f"http://127.0.0.1:{port}/v1/", key, weights.name, weights.note, process, log)
        finally:
            process.kill()


def engine_settings(weights: "Weights", slots: int) -> Json:
    import psutil

    cores = psutil.cpu_count(logical=False) or 2
    return {
        "model.path": str(weights.path),
        "model_alias": [weights.name],
        "chat_template": weights.template.read_text(encoding="utf-8") if weights.template else "",
        "sampling.temp": 0,
        "n_ctx": CONTEXT_TOKENS * slots,
        "n_parallel": slots,
        "n_predict": LONGEST_REPLY,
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
