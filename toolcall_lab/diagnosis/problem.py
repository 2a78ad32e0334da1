import re
from dataclasses import dataclass, field

from toolcall_lab.diagnosis.fixes import Renumbering
from toolcall_lab.language import _


@dataclass(frozen=True)
class Problem:
    """One mistake: where it is, what is wrong and what fixes it. If it does not block, it is advice."""

    param: str
    message: str
    blocks: bool = True
    _renumbers: bool = field(default=False, compare=False)

    def __repr__(self) -> str:
        return f"{self.param}: {self.message}"


def problem(param: str, text: str, fix: str, *, blocks: bool = True, **values: object) -> Problem:
    """The text is a template. What the learner wrote only ever arrives in values, or in the finished fix."""
    return Problem(param, text.format(**values) + "\n    " + _("Fix: ") + fix, blocks, isinstance(fix, Renumbering))


def advice(param: str, text: str, fix: str, **values: object) -> Problem:
    """A mistake that leaves the conversation whole, and that some provider lets pass."""
    return problem(param, text, fix, blocks=False, **values)


def in_fixing_order(problems: list[Problem]) -> list[Problem]:
    """Those that block first. Fixes that renumber a list go from its end, so that each leaves the next one true."""

    def place(found: Problem) -> tuple[bool, bool, float]:
        index = re.search(r"\[(\d+)\]", found.param)
        return not found.blocks, found._renumbers, -float(index[1] if index else "inf") if found._renumbers else 0

    return sorted(problems, key=place)
