"""Runs in each of the browser's kernels before the first cell, and leaves no names behind."""

import base64
import json
import os
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

DRIVE = Path("/drive")


def start(folder: str, files: list[tuple[str, str, Any]]) -> None:
    # JupyterLite shows a kernel the learner's files through a service worker, which plain HTTP does not allow.
    # The kernel then gets a copy of them, in the same place.
    if not DRIVE.exists():
        for name, form, content in files:
            (DRIVE / name).parent.mkdir(parents=True, exist_ok=True)
            text = json.dumps(content) if form == "json" else content
            (DRIVE / name).write_bytes(base64.b64decode(text) if form == "base64" else text.encode())
        (DRIVE / folder).mkdir(parents=True, exist_ok=True)
        (DRIVE / ".env.example").touch()  # the copy has no lessons to tell the course folder by
        os.chdir(DRIVE / folder)
    InteractiveShell.instance().reset()
