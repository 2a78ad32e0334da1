"""Where the course's files are, and how a learner gets a copy of them."""

import os
import uuid
from pathlib import Path

MARKER = ".env.example"
MANIFEST = ".toolcall-lab.json"
RECORDINGS = "notebooks/recordings"
FIRST_LESSON = "00_why_tools.ipynb"


def course_folder() -> Path | None:
    """The nearest folder, from the working directory upward, that holds the course or just .env.example."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / MARKER).is_file() or is_course(folder)), None)


def is_course(folder: Path) -> bool:
    """Whether the course was laid out here. Any one of its files may since have been renamed or deleted."""
    signs = (MARKER, "weather_tool.py", f"notebooks/{FIRST_LESSON}")
    return os.path.isfile(folder / MANIFEST) or sum(os.path.isfile(folder / name) for name in signs) >= 2


def shipped_course() -> Path:
    """The course that came with this package: the clone itself, or the copy inside the wheel."""
    beside = Path(__file__).resolve().parents[2]
    return beside if (beside / "pyproject.toml").is_file() and is_course(beside) else beside / "toolcall_lab_course"


def find(name: str) -> Path:
    """The learner's copy of a course file if there is one, and otherwise the shipped one."""
    folder = course_folder()
    return folder / name if folder and (folder / name).exists() else shipped_course() / name


def course_files() -> dict[str, Path]:
    """The shipped files, by their names in a course folder. No pattern here can match .env."""
    source = shipped_course()
    patterns = (MARKER, "weather_tool.py", "notebooks/**/*.ipynb", f"{RECORDINGS}/*.json")
    files = {file.relative_to(source).as_posix(): file for pattern in patterns for file in sorted(source.glob(pattern))}
    return {name: file for name, file in files.items() if ".ipynb_checkpoints" not in name}


def write_whole(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Write all of a file or, if the disk is full, leave what was there."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        unfinished.touch(mode)
        unfinished.write_bytes(content)
        unfinished.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if unfinished.exists():
            unfinished.unlink()
