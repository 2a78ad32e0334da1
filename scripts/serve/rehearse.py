"""Have simulated learners all ask the local model at once, on loopback, and report how long they wait."""

import argparse
import asyncio
import statistics
import sys
import tempfile
import time
from collections import Counter, defaultdict
from itertools import cycle, islice, product
from pathlib import Path

import httpx2
from tornado.netutil import bind_sockets

from scripts.serve.questions import SLOTS
from scripts.serve.server import serving
from toolcall_lab.errors import CourseError
from toolcall_lab.local import local_model
from toolcall_lab.settings.local import LocalServer
from toolcall_lab.wire import CHAT, Json, as_dict, dump, parse
from weather_tool import SAMPLE_CITIES, TOOLS, get_current_weather

QUESTIONS = ("Do I need a coat in {} right now?", "How warm is it in {} at the moment?")


class Rehearsal:
    def __init__(self, http: httpx2.AsyncClient) -> None:
        self._http = http
        self.waits: dict[str, list[float]] = defaultdict(list)

    async def learn(self, question: str) -> str:
        """Both rounds, with no pause between them."""
        messages: list[Json] = [{"role": "user", "content": question}]
        for number in (1, 2):
            started = time.perf_counter()
            reply = (await self._http.post(f"/v1/{CHAT}", json={"messages": messages, "tools": TOOLS})).json()
            if "error" in reply:
                return str(reply["error"]["code"])
            self.waits[f"Round {number}"].append(time.perf_counter() - started)
            messages.append(reply["choices"][0]["message"])
            for call in messages[-1].get("tool_calls") or []:
                result = get_current_weather(str(as_dict(parse(call["function"]["arguments"])).get("location")))
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": dump(result)})
            if messages[-1]["role"] != "tool":
                return "answered"
        return "called again"

    async def browse(self) -> None:
        while True:
            started = time.perf_counter()
            (await self._http.get("/")).raise_for_status()
            self.waits["A page"].append(time.perf_counter() - started)
            await asyncio.sleep(1)


async def rehearse(model: LocalServer, learners: int, site: Path) -> None:
    sockets = bind_sockets(0, "127.0.0.1")
    url = f"http://127.0.0.1:{sockets[0].getsockname()[1]}"
    questions = islice(cycle(text.format(city.name) for text, city in product(QUESTIONS, SAMPLE_CITIES)), learners)
    async with serving(sockets, site, model), httpx2.AsyncClient(base_url=url, trust_env=False, timeout=None) as http:
        rehearsal = Rehearsal(http)
        browsing = asyncio.create_task(rehearsal.browse())
        outcomes = Counter(await asyncio.gather(*map(rehearsal.learn, questions)))
        browsing.cancel()
    print(f"\n{learners} learners:", ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    for name, waits in rehearsal.waits.items():
        print(
            f"{name}: shortest {min(waits):.3f} s, median {statistics.median(waits):.3f} s, longest {max(waits):.3f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.serve.rehearse", description=__doc__)
    parser.add_argument("learners", nargs="*", type=int, default=[30], help="one class of each size (default: 30)")
    sizes = parser.parse_args().learners
    if not all(0 < size < 100 for size in sizes):
        parser.error("a class has 1 to 99 learners")
    try:
        with tempfile.TemporaryDirectory() as site, local_model(SLOTS) as model:
            Path(site, "index.html").write_text("A page")
            model.wait()
            for size in sizes:
                asyncio.run(rehearse(model, size, Path(site)))
    except CourseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
