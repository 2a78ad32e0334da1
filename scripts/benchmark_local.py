"""Time an own question through the course, against the bare engine and against llama-server on the same file.

Needs the local extra and the model. Run it on a quiet machine: the model slows badly when it shares its cores.
"""

import argparse
import contextlib
import io
import os
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import openai
import psutil

from toolcall_lab.cli.local import usual_tools
from toolcall_lab.client.connection import connect_with
from toolcall_lab.local import LocalModel, local_model
from toolcall_lab.local.server import engine_settings, free_port
from toolcall_lab.local.weights import examine
from toolcall_lab.settings.local import LocalServer, announced, running_server
from toolcall_lab.wire import dump

CITIES = ("Oslo", "Lima", "Cairo", "Perth", "Quito", "Hanoi", "Porto", "Accra", "Dakar")
RESULT = dump({"temperature_c": 17, "conditions": "light rain"})
FLAGS = {
    "model.path": "--model",
    "chat_template": "--chat-template",
    "sampling.temp": "--temp",
    "n_ctx": "--ctx-size",
    "n_parallel": "--parallel",
    "n_predict": "--predict",
    "cpuparams.n_threads": "--threads",
}


def report(llama_server: str | None, questions: int = 5) -> None:
    """Print the figures. Without llama_server, its line is left out."""
    os.environ["TOOLCALL_MODE"] = "local"
    tools = usual_tools(chinese=False)
    with local_model() as model:
        model.wait()
        cold, _second = _both_rounds(_bare(model), "Bergen", tools)
    with local_model() as model, contextlib.ExitStack() as stack:
        model.warm(tools)
        stack.enter_context(announced(model))
        with contextlib.redirect_stdout(io.StringIO()):
            clients = {"the course": connect_with(running_server)[0], "the bare server": _bare(model)}
        warmed, _second = _both_rounds(clients["the course"], "Bergen", tools)
        if llama_server:
            clients["llama-server"] = _bare(stack.enter_context(_llama_server(llama_server, model)))
        seconds = defaultdict(list)
        for city in CITIES[:questions]:
            for name, client in clients.items():
                _forget_the_question(client, tools)
                seconds[name].append(sum(_both_rounds(client, city, tools)))
        memory = psutil.Process(model.process.pid).memory_info().rss
    medians = {name: statistics.median(times) for name, times in seconds.items()}
    ours = medians.pop("the course")
    print(f"{model.note}; both rounds of an own question, median of {questions}")
    print(f"  the course: {ours:.2f} s, with the engine holding {memory / 1e9:.1f} GB")
    for name, theirs in medians.items():
        print(f"  {name}: {theirs:.2f} s, so the course takes {ours / theirs:.2f}x as long")
    print(f"  the first reply: {warmed:.2f} s warmed and {cold:.2f} s cold, {cold / warmed:.1f}x as fast")


def _bare(server: LocalServer) -> openai.OpenAI:
    return openai.OpenAI(
        base_url=server.url, api_key=server.key, http_client=openai.DefaultHttpxClient(trust_env=False)
    )


def _timed(client: openai.OpenAI, messages: list[Any], tools: list[Any], **more: Any) -> tuple[Any, float]:
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        began = time.perf_counter()
        response = client.chat.completions.create(model="local", messages=messages, tools=tools, **more)
        return response.choices[0].message, time.perf_counter() - began


def _forget_the_question(client: openai.OpenAI, tools: list[Any]) -> None:
    """Leave only the shared start of the prompt in the server's slot, whoever asked before."""
    _timed(client, [{"role": "user", "content": "?"}], tools, max_tokens=1)


def _both_rounds(client: openai.OpenAI, city: str, tools: list[Any]) -> tuple[float, float]:
    question = {"role": "user", "content": f"How is the weather in {city} at the moment?"}
    reply, first = _timed(client, [question], tools)
    results = [{"role": "tool", "tool_call_id": call.id, "content": RESULT} for call in reply.tool_calls or []]
    if not results:
        raise SystemExit(f"The model called no tool for {city}, so there is no second round to time.")
    return first, _timed(client, [question, reply, *results], tools)[1]


@contextlib.contextmanager
def _llama_server(program: str, like: LocalModel) -> Iterator[LocalServer]:
    settings, port = engine_settings(examine(like.weights), slots=1), free_port()
    options = [word for name, flag in FLAGS.items() if settings[name] != "" for word in (flag, str(settings[name]))]
    server = LocalServer(f"http://127.0.0.1:{port}/v1/", like.key, like.name)
    command = [program, "--jinja", "--offline", "--port", str(port), *options]
    environment = os.environ | {"LLAMA_API_KEY": server.key}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while server.state() != "ready":
                if process.poll() is not None:
                    raise SystemExit(f"{program} stopped with exit code {process.returncode}.")
                time.sleep(0.1)
            yield server
        finally:
            process.kill()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.benchmark_local", description=__doc__)
    parser.add_argument("--llama-server", metavar="PATH", default=shutil.which("llama-server"), help="default: on PATH")
    parser.add_argument("--questions", type=int, choices=range(1, len(CITIES) + 1), default=5)
    options = parser.parse_args()
    report(options.llama_server, options.questions)


if __name__ == "__main__":
    main()
