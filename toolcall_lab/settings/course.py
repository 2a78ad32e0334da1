"""Where the course's files are, and how a learner gets a copy of them."""

import shutil
from pathlib import Path

MARKER = ".env.example"
RECORDINGS = "notebooks/recordings"
FIRST_LESSON = "00_why_tools.ipynb"


def course_folder() -> Path | None:
    """The nearest folder, from the working directory upward, that holds .env.example."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / MARKER).is_file()), None)


def shipped_course() -> Path:
    """The course that came with this package: the clone itself, or the copy inside the wheel."""
    beside = Path(__file__).resolve().parents[2]
    return beside if (beside / "notebooks" / FIRST_LESSON).is_file() else beside / "toolcall_lab_course"


def find(name: str) -> Path:
    """The learner's copy of a course file if there is one, and otherwise the shipped one."""
    folder = course_folder()
    return folder / name if folder and (folder / name).exists() else shipped_course() / name


def lay_out(folder: Path) -> int:
    """Copy the files that the folder lacks, and count them. A file that is there is never touched."""
    source = shipped_course()
    copied = 0
    for pattern in (MARKER, "weather_tool.py", "notebooks/**/*.ipynb", f"{RECORDINGS}/*.json"):
        for file in source.glob(pattern):
            name = file.relative_to(source)
            if ".ipynb_checkpoints" not in name.parts and not (folder / name).exists():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, folder / name)
                copied += 1
    return copied
