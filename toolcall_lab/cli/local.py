"""What --local adds to a command: a model that runs for as long as the command does."""

import os
import sys
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from toolcall_lab.client.fallback import FindServer, wait_until_loaded
from toolcall_lab.errors import CourseError
from toolcall_lab.language import _, is_chinese
from toolcall_lab.local import LocalModel, local_model
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.settings.local import LocalServer, announced, running_server
from toolcall_lab.wire import CHAT, Json, as_list, dump, parse


@contextmanager
def model_for_notebooks(chinese: bool) -> Iterator[None]:
    """Serve every kernel. The model goes on loading while the caller opens JupyterLab."""
    with local_model() as model:
        model.wait_until_listening()
        with announced(model):
            os.environ["TOOLCALL_MODE"] = "local"  # the environment beats .env, so no key can be spent
            line = _("{model} runs on this computer until this command ends, and answers whatever was not recorded.")
            print(line.format(model=model.name), flush=True)
            ending = threading.Event()
            threading.Thread(target=_look_after, args=(model, chinese, ending), daemon=True).start()
            try:
                yield
            finally:
                ending.set()


@contextmanager
def model_when_needed() -> Iterator[FindServer]:
    """The model of a `start --local` that is running, or else one of our own, started at the first miss."""
    os.environ["TOOLCALL_MODE"] = "local"
    with ExitStack() as stack:

        @cache
        def find() -> LocalServer:
            if running := running_server():
                return running
            model = stack.enter_context(local_model())
            model.wait_until_listening()
            wait_until_loaded(model)
            model.wait()
            return model

        yield find


def usual_tools(chinese: bool) -> list[Json]:
    """The tools that most of the lessons' requests offer, in this language."""
    requests = (old.request for old in Recordings.of_the_course() if old.endpoint == CHAT)
    offered = (dump(request["tools"]) for request in requests if request.get("tools"))
    counts = Counter(tools for tools in offered if is_chinese(tools) == chinese)
    return as_list(parse(max(counts, key=counts.__getitem__, default="[]")))


def _look_after(model: LocalModel, chinese: bool, ending: threading.Event) -> None:
    """Warm the model, and say so in the terminal if it stops before the command does."""
    try:
        model.warm(usual_tools(chinese))
        model.process.wait()
        model.wait()
    except (CourseError, ValueError) as error:  # ValueError: the command ended, and closed the engine's log
        if not ending.is_set():
            print(error, file=sys.stderr, flush=True)
