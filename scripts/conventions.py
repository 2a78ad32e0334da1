"""What a notebook must keep to, so that it can be recorded and tested. Each fault is named in a sentence."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from scripts import lessons
from scripts.lessons import Notebook

_NBVAL_MARKER = re.compile(r"#\s*(NBVAL|PYTEST_VALIDATE)_[A-Z_]+")
_INVITATION = re.compile("Try it|试一试")


def faults_on_reading(path: Path) -> list[str]:
    try:
        notebook = lessons.read(path)
    except ValueError as error:
        return [f"It cannot be read as a notebook: {str(error)[:200]}"]
    faults = [*_in_cells(notebook, path.parent), *_in_exercises(notebook)]
    try:
        list(lessons.variations(notebook))
    except ValueError as error:
        faults.append(str(error))
    return faults


def _in_cells(notebook: Notebook, folder: Path) -> Iterator[str]:
    for number, cell in enumerate(notebook.cells, 1):
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "code":
            if _NBVAL_MARKER.search(cell.source) or any(re.match("nbval-|raises-exception", tag) for tag in tags):
                yield f"Cell {number} has an nbval marker. Every cell is compared: catch and print a deliberate error."
            continue
        for target in re.findall(r"\]\(([^\s:)]+\.ipynb)[#)]", cell.source):
            if not (folder / unquote(target)).is_file():
                yield f"Cell {number} links to {target}, which does not exist."
        if _INVITATION.search(cell.source) and not lessons.SUGGESTION.search(cell.source):
            yield f'Cell {number} says "Try it" with no edit that can be recorded. Write: change `old` to `new`.'


def _in_exercises(notebook: Notebook) -> Iterator[str]:
    for number, (cell, below) in enumerate(itertools.zip_longest(notebook.cells, notebook.cells[1:]), 1):
        has_solution = below and lessons.is_tagged(below, "solution") and lessons.PYTHON_BLOCK.search(below.source)
        if lessons.is_tagged(cell, "exercise") and not has_solution:
            yield f"Cell {number} is tagged exercise, so the next cell must be tagged solution and hold ```python code."


def faults_on_replaying(paths: list[Path]) -> list[str]:
    """Run notebooks of one folder as learners do: each cell twice, each suggested edit, each solution.

    A request that was not recorded raises in its cell.
    """
    notebooks = [lessons.read(path) for path in paths]
    doubled = [lessons.notebook_of(cell.source for cell in lessons.code_cells(n) for _ in range(2)) for n in notebooks]
    suggested = [varied for notebook in notebooks for varied in lessons.variations(notebook)]
    runs = lessons.execute_together([*doubled, *map(lessons.solved, notebooks), *suggested], paths[0].parent)
    faults = []
    for path, notebook, twice, solved in zip(paths, notebooks, runs, runs[len(paths) :], strict=False):
        numbered = [(number, cell) for number, cell in enumerate(notebook.cells, 1) if cell.cell_type == "code"]
        for (number, cell), first, second, answered in zip(numbered, twice[::2], twice[1::2], solved, strict=True):
            where, stored = f"{path.name}: Cell {number}", lessons.shown(cell)
            if lessons.shown(first) != stored:
                faults.append(f"{where} does not give its stored output. It must print the same on every run.")
            elif lessons.shown(second) != stored:
                faults.append(f"{where} prints something else when it is run twice. Build its lists afresh in it.")
            if lessons.is_tagged(cell, "exercise") and "✓" in stored:
                faults.append(f"{where} is an exercise that passes as it stands. Put ... where the answer goes.")
            if lessons.is_tagged(cell, "exercise") and "✗" in (verdict := lessons.shown(answered)):
                faults.append(f"{where} is an exercise whose printed solution fails its check: {verdict}")
    return faults
