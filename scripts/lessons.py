"""The notebooks as data: which there are, what their prose invites, and running them."""

import copy
import itertools
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parent.parent
UNKNOWN_CITY = ("Oslo", "奥斯陆")

# The one way in which the prose may suggest an edit, so that every suggestion gets recorded and tested.
SUGGESTION = re.compile(r"[Cc]hange `([^`]+)` to `([^`]+)`|`([^`]+)` 改成 `([^`]+)`")

PYTHON_BLOCK = re.compile(r"(?<=^```python\n).*?(?=^```$)", re.DOTALL | re.MULTILINE)

Notebook = Any


def lesson_paths(root: Path | None = None) -> list[Path]:
    """Every notebook, English first."""
    found = ((root or ROOT) / "notebooks").rglob("*.ipynb")
    return sorted(path for path in found if ".ipynb_checkpoints" not in path.parts)


def name_of(path: Path, root: Path | None = None) -> str:
    """What a lesson is called in its recording and its catalogue, such as "zh/further/06_streaming"."""
    return path.relative_to((root or ROOT) / "notebooks").with_suffix("").as_posix()


def is_core(path: Path) -> bool:
    return path.parent.name in ("notebooks", "zh") and re.match("0[0-7]_", path.name) is not None


def chosen(paths: list[Path]) -> list[Path]:
    """The notebooks that a command line names. Ends the program if one is not a lesson."""
    for path in paths:
        if path.resolve() not in lesson_paths():
            sys.exit(f"{path} is not a notebook in {ROOT / 'notebooks'}. A lesson lives there, or in a folder below.")
    return list(dict.fromkeys(path.resolve() for path in paths))


def read(path: Path) -> Notebook:
    return nbformat.read(path, as_version=4)


def write(notebook: Notebook, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((nbformat.writes(notebook) + "\n").encode())


def code_cells(notebook: Notebook) -> list[Any]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def variations(notebook: Notebook) -> Iterator[Notebook]:
    """The notebook once for each edit that its prose suggests, made in the nearest code cell above."""
    for place, cell in enumerate(notebook.cells):
        for found in SUGGESTION.finditer(cell.source if cell.cell_type == "markdown" else ""):
            old, new = filter(None, found.groups())
            varied = copy.deepcopy(notebook)
            above = [cell for cell in varied.cells[:place] if cell.cell_type == "code" and old in cell.source]
            if not above:
                raise ValueError(f"Cell {place + 1} says to change {old!r}, but no code cell above it holds that text.")
            above[-1].source = above[-1].source.replace(old, new)
            yield varied


def solved(notebook: Notebook) -> Notebook:
    """The notebook with the code of each printed solution in its exercise's cell."""
    answered = copy.deepcopy(notebook)
    for exercise, solution in itertools.pairwise(answered.cells):
        if is_tagged(exercise, "exercise") and is_tagged(solution, "solution"):
            exercise.source = "\n".join(PYTHON_BLOCK.findall(solution.source))
    return answered


def is_tagged(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def shown(cell: Any) -> str:
    """A cell's printed text and its drawings, whichever way the kernel happened to cut the text up."""
    text = "".join(output.get("text", "") for output in cell.outputs)
    return text + "".join(output.data.get("text/plain", "") for output in cell.outputs if "data" in output)


def city_questions(language: str) -> list[str]:
    """The main question, for every sample city and one that the sample data lacks."""
    from weather_tool import SAMPLE_CITIES

    cities = [*(row[:2] for row in SAMPLE_CITIES), UNKNOWN_CITY]
    if language == "zh":
        return [f"{chinese}今天天气怎么样？" for _, chinese in cities]
    return [f"What is the weather in {english} today?" for english, _ in cities]


def execute_together(notebooks: list[Notebook], folder: Path) -> list[list[Any]]:
    """Each notebook's executed code cells. They share one kernel, for speed, and no variables."""
    groups = [["%reset -f", *(cell.source for cell in code_cells(notebook))] for notebook in notebooks]
    executed = iter(execute(notebook_of(itertools.chain(*groups)), folder).cells)
    return [list(itertools.islice(executed, len(group)))[1:] for group in groups]


def notebook_of(sources: Iterable[str]) -> Notebook:
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])


def execute(notebook: Notebook, folder: Path) -> Notebook:
    """A copy of the notebook with the outputs of a run in a fresh kernel."""
    executed = copy.deepcopy(notebook)
    resources = {"metadata": {"path": str(folder)}}
    client = NotebookClient(executed, resources=resources, record_timing=False, coalesce_streams=True, timeout=None)
    # nbclient takes Ctrl+C over, and then fails in one of several ways. Give it back.
    client.on_cell_start = lambda **_: signal.signal(signal.SIGINT, signal.default_int_handler)
    client.extra_arguments = ["--log-level=ERROR"]  # or every kernel warns that loopback is not encrypted
    client.execute()
    executed.metadata = notebook.metadata  # the kernel's Python version is not part of the lesson
    return executed
