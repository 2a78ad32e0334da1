"""Record the course from the local model that the shipped recordings came from.

Needs the local-model extra, and llama-server on PATH. Other options go to scripts.record.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx2
from huggingface_hub import snapshot_download

from scripts.lessons import ROOT
from scripts.local_model.convert import convert

MODEL = "HuggingFaceTB/SmolLM3-3B"
NAME = "SmolLM3-3B"
TEMPLATE = "toolcall_lab/local/smollm3.jinja"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m scripts.local_model", description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/model", help="where the weights are kept")
    options, record_options = parser.parse_known_args()
    if not shutil.which("llama-server"):
        sys.exit("llama-server is not on PATH. It comes with llama.cpp, for example from conda-forge.")
    weights = options.folder.resolve() / f"{NAME}.gguf"
    if not weights.exists():
        published = snapshot_download(MODEL, local_dir=options.folder, allow_patterns=["*.json", "*.safetensors"])
        convert(Path(str(published)), weights)

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = ["llama-server", "--model", str(weights), "--alias", NAME, "--port", str(port), "--offline"]
    serve += ["--jinja", "--chat-template-file", TEMPLATE, "--temp", "0"]
    serve += ["--ctx-size", "4096", "--predict", "300", "--parallel", "1"]
    environment = os.environ | {
        "OPENAI_BASE_URL": f"http://127.0.0.1:{port}/v1",
        "OPENAI_API_KEY": "none",
        "OPENAI_MODEL": NAME,
        "TOOLCALL_EXTRA_BODY": "{}",
        "TOOLCALL_TIMEOUT": "900",
        "TOOLCALL_RECORDING_NOTE": f"{MODEL} in Q8_0 at temperature 0, with the template {TEMPLATE}",
    }
    with (options.folder / "server.log").open("wb") as log:
        server = subprocess.Popen(serve, cwd=ROOT, stdout=log, stderr=log)
        try:
            _wait_for(server, f"http://127.0.0.1:{port}/health", log.name)
            record = [sys.executable, "-m", "scripts.record", "--no-env-file", *record_options]
            return subprocess.run(record, cwd=ROOT, env=environment, check=False).returncode
        finally:
            server.terminate()
            server.wait()


def _wait_for(server: subprocess.Popen[bytes], health: str, log: str) -> None:
    while server.poll() is None:
        with suppress(httpx2.TransportError):
            if httpx2.get(health, trust_env=False).is_success:
                return
        time.sleep(0.5)
    sys.exit(f"llama-server stopped. See {log}")


if __name__ == "__main__":
    sys.exit(main())
