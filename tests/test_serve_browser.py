"""A learner's own question, from real Chromium through scripts.serve to a mock model."""

import asyncio
import threading
from contextlib import contextmanager

import pytest
from tornado.netutil import bind_sockets

from scripts.serve.server import serving
from tests.chromium import page  # noqa: F401
from tests.site_learner import Learner
from tests.test_browser import built, project  # noqa: F401
from tests.wire import KEY, assistant, reply
from toolcall_lab.settings.local import LocalServer

pytestmark = pytest.mark.browser

LESSON = "notebooks/07_the_whole_exchange.ipynb"
OWN_QUESTION = """from toolcall_lab import connect
client, model = connect()
print(client.chat.completions.create(model=model, messages=[{"role": "user", "content": "Gloves?"}]).choices[0])"""


@contextmanager
def served(site, model):
    sockets, ending = bind_sockets(0, "127.0.0.1"), threading.Event()

    async def serve():
        async with serving(sockets, site, model):
            await asyncio.to_thread(ending.wait)

    thread = threading.Thread(target=lambda: asyncio.run(serve()))
    thread.start()
    try:
        yield f"http://teacher.test:{sockets[0].getsockname()[1]}/"
    finally:
        ending.set()
        thread.join()


def test_a_lesson_replays_and_an_own_question_goes_to_the_teachers_model(page, built, server, monkeypatch):  # noqa: F811
    server.send(reply(assistant(content="Bring gloves.")))
    with served(built, LocalServer(server.url + "/v1/", KEY, "mock-model")) as url:
        learner = Learner(page, url)
        learner.visit(LESSON)
        assert "28" in learner.run_all(LESSON) and not server.requests
        assert "Bring gloves." in learner.run(OWN_QUESTION)
        monkeypatch.setattr("scripts.serve.questions.MOST_WAITING", 0)
        assert "is busy" in learner.run(OWN_QUESTION) and len(server.requests) == 1
