"""llama.cpp's server, as a program of its own. It reads its settings from one line of standard input.

It ends when that pipe closes, which the system sees to however the command that started it ends.
It is run by its path and imports nothing of the course, so that it is listening in a moment.
"""

import json
import os
import signal
import sys
import threading
from operator import attrgetter
from typing import Any


def serve(settings: dict[str, Any]) -> object:
    import xllamacpp

    parameters = xllamacpp.CommonParams()
    for path, value in settings.items():
        owner, _, name = path.rpartition(".")
        value = set(value) if name == "model_alias" else value  # JSON has no sets
        setattr(attrgetter(owner)(parameters) if owner else parameters, name, value)
    return xllamacpp.Server(parameters)


def _end_with_the_pipe() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # JupyterLab asks "Shut down?" at Ctrl+C, and may be told no
    settings = json.loads(sys.stdin.readline())
    watcher = threading.Thread(target=_end_with_the_pipe, daemon=True)
    watcher.start()
    server = serve(settings)
    watcher.join()
