"""The files that a learner sees in the site. Each is chosen here by its kind, so that a key cannot get in."""

import re
import shutil
import sys
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from scripts import lessons

HERE = Path(__file__).parent
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_LOCAL_LINK = re.compile(r"\[([^\]]*)\]\((?!\w+:)([^)#\s]+)[^)]*\)")


class Published(NamedTuple):
    """A file that learners may edit."""

    path: str
    title: str
    edition: str


def publish(root: Path, target: Path) -> list[Published]:
    """Write the site's copy of the course in root."""
    (target / "docs").mkdir(parents=True)
    published = [_publish_lesson(path, root, target) for path in lessons.lesson_paths(root)]
    published.append(_publish_module("weather_tool.py", root, target))
    for page in HERE.glob("help*.md"):
        shutil.copyfile(page, target / "docs" / page.name)
    _publish_linked(root / "docs/errors.md", root, target)
    for page in (target / "docs").glob("*.md"):
        _drop_dead_links(page)
    return published


def edition(texts: list[str]) -> str:
    """A fingerprint of a file's text, as extension/editions.js makes it.

    It is 64-bit FNV-1a, since a page served over plain HTTP has no crypto.subtle.
    """
    value = 0xCBF29CE484222325
    for byte in "\0".join(texts).encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:x}"


def lesson_edition(notebook: lessons.Notebook) -> str:
    """Running a lesson adds outputs, metadata and an empty cell at the end. None of them counts."""
    return edition([f"{cell.cell_type}:{cell.source}" for cell in notebook.cells if cell.source.strip(" \n")])


def _publish_lesson(path: Path, root: Path, target: Path) -> Published:
    name = path.relative_to(root).as_posix()
    try:
        notebook = lessons.read(path)
    except ValueError as error:
        sys.exit(f"{name} is not a notebook that Jupyter can open: {error}")
    for cell in lessons.code_cells(notebook):
        cell.update(outputs=[], execution_count=None)
    notebook.metadata = {
        "kernelspec": {"name": "python", "display_name": "Python (Pyodide)", "language": "python"},
        "language_info": {"name": "python"},
        "edition": lesson_edition(notebook),
    }
    lessons.write(notebook, target / name)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for _, link in _LOCAL_LINK.findall(prose):
        _publish_linked((path.parent / unquote(link)).resolve(), root, target)
    heading = re.search(r"^# (.+)", prose, re.MULTILINE)
    return Published(name, heading[1].replace("`", "") if heading else path.stem, notebook.metadata["edition"])


def _publish_module(name: str, root: Path, target: Path) -> Published:
    text = (root / name).read_text(encoding="utf-8-sig")
    found = edition([text])
    (target / name).write_bytes(
        f"{text}\n# Edition {found}: by this line the site tells whether you edited.\n".encode()
    )
    return Published(name, name, found)


def _publish_linked(file: Path, root: Path, target: Path) -> None:
    """A picture that a lesson shows, or a page of the manual that it links to."""
    wanted = file.suffix.lower() in PICTURES or (file.suffix == ".md" and file.parent == root / "docs")
    if wanted and file.is_file() and file.is_relative_to(root):
        copy = target / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _drop_dead_links(page: Path) -> None:
    text = page.read_text(encoding="utf-8")
    page.write_bytes(
        _LOCAL_LINK.sub(lambda link: link[0] if (page.parent / link[2]).exists() else link[1], text).encode()
    )
