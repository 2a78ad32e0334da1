"""Where the local model's files are kept, and how a kernel finds the server that `--local` started."""

from dataclasses import dataclass, field
from pathlib import Path

from toolcall_lab.errors import CourseError

CONTEXT_TOKENS = 4096


class LocalModelError(CourseError):
    """The local model cannot be had or cannot answer. The message gives the next step."""


@dataclass(frozen=True)
class LocalServer:
    url: str
    key: str = field(repr=False)
    name: str


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return user_cache_path("toolcall-lab", appauthor=False)
