"""Where the local model's files are kept, and how a kernel finds the server that `--local` started."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import httpx2

from toolcall_lab.errors import CourseError, SettingsError
from toolcall_lab.settings.course import course_folder
from toolcall_lab.settings.env_file import read_env_file
from toolcall_lab.wire import as_dict, dump, parse

CONTEXT_TOKENS = 4096


class LocalModelError(CourseError):
    """The local model cannot be had or cannot answer. The message gives the next step."""


@dataclass(frozen=True)
class LocalServer:
    url: str
    key: str = field(repr=False)
    name: str

    def state(self) -> Literal["ready", "loading", "absent"]:
        try:
            # Plain HTTP, so there is no certificate to verify, and loading the roots takes longer than asking.
            status = httpx2.get(self.url + "health", trust_env=False, verify=False, timeout=10).status_code
        except httpx2.TransportError:
            return "absent"
        return "ready" if status == 200 else "loading" if status == 503 else "absent"


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("toolcall-lab", appauthor=False)


def named_weights() -> Path | None:
    """The file that TOOLCALL_LOCAL_MODEL names, in the environment or else in .env."""
    name, base = os.environ.get("TOOLCALL_LOCAL_MODEL", ""), Path.cwd()
    if not name and (folder := course_folder()):
        base = folder
        with suppress(SettingsError):  # --local works whatever state .env is in
            for line in read_env_file(folder / ".env"):
                if line.name == "TOOLCALL_LOCAL_MODEL":
                    # In double quotes, dotenv would read the \n of "D:\new.gguf" as a line break.
                    name = line.text.partition("=")[2].partition(" #")[0]
    name = name.strip().strip("\"'“”‘’")
    return base / os.path.expanduser(name) if name else None


@contextmanager
def announced(server: LocalServer) -> Iterator[None]:
    """Let this user's kernels find the server, through a file that nobody else can read."""
    for file, earlier in _announcements():
        if earlier.state() == "absent":  # its command was killed
            file.unlink(missing_ok=True)
    cache_folder().mkdir(parents=True, exist_ok=True)
    handle, path = tempfile.mkstemp(".json", "server-", cache_folder())
    try:
        with open(handle, "w", encoding="utf-8") as written:
            written.write(dump({"url": server.url, "key": server.key, "name": server.name}))
        yield
    finally:
        Path(path).unlink(missing_ok=True)


def running_server() -> LocalServer | None:
    """The newest of this user's servers that still runs."""
    return next((server for _file, server in _announcements() if server.state() != "absent"), None)


def class_server() -> LocalServer | None:
    """The teacher's model, which `scripts.serve --local` names to the kernels in the room's browsers."""
    url = os.environ.get("TOOLCALL_CLASS_URL")
    return LocalServer(url, "", os.environ.get("TOOLCALL_CLASS_MODEL", "?")) if url else None


def _announcements() -> list[tuple[Path, LocalServer]]:
    found = []
    for file in cache_folder().glob("server-*.json"):
        with suppress(OSError, TypeError):  # being written or removed at this moment
            found.append((file.stat().st_mtime, file, LocalServer(**as_dict(parse(file.read_bytes())))))
    return [(file, server) for _time, file, server in sorted(found, reverse=True)]
