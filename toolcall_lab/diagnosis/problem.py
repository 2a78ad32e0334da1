from dataclasses import dataclass

from toolcall_lab.language import _


@dataclass(frozen=True)
class Problem:
    """One mistake: where it is, and a message that says what is wrong and what line fixes it."""

    param: str
    message: str
    blocks: bool = True

    def __repr__(self) -> str:
        return f"{self.param}: {self.message}"


def problem(param: str, text: str, fix: str, **values: object) -> Problem:
    """The text and the fix are templates. What the learner wrote only ever arrives in values."""
    return Problem(param, text.format(**values) + "\n    " + _("Fix: ") + fix.format(**values))
