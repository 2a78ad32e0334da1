"""The exercises as the notebooks print them, and a way to hand an answer to a check."""

import contextlib
import functools
import io

from scripts import lessons
from tests.answers import ABOVE
from toolcall_lab import check


def printed(source, names):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(source, names)
    return output.getvalue()


def verdict(name, source):
    """What a check says of source, which defines answer. As after any exec, Python keeps none of its lines."""
    return printed(f"{ABOVE}\n{source}\ncheck.{name}(answer)", {})


@functools.cache
def exercise(path):
    """The code above a lesson's exercise, the starter and the solution. None if it has no exercise."""
    notebook = lessons.read(path)
    for place, cell in enumerate(notebook.cells):
        if lessons.is_tagged(cell, "exercise"):
            above = [cell.source for cell in notebook.cells[:place] if cell.cell_type == "code"]
            return "\n".join(above), cell.source, lessons.solved(notebook).cells[place].source
    return None


def check_of(path):
    """The name of the course's own check that a lesson's exercise calls, if any. check.examples is anyone's."""
    starter = exercise(path)[1] if exercise(path) else ""
    return next((name for name in check.__all__ if name != "examples" and f"check.{name}(" in starter), None)


def defined_above(path):
    names = {"__name__": "lesson"}
    printed(exercise(path)[0], names)
    return names


WITH_EXERCISE = [path for path in lessons.lesson_paths() if check_of(path)]
