"""A hint, and the values that it quotes."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import openai

from toolcall_lab.language import _
from toolcall_lab.wire import printable

WIDTH = 300
_MOST_PIECES = 2000
_DEEPEST = 20


class Hint(BaseException):
    """Why an answer gets no tick. Not an Exception, so that neither the SDK nor the learner's own try catches it."""


class InWords(str):
    """What was expected, where no one value is the right one."""

    def __repr__(self) -> str:
        return str(self)


def require(condition: object, hint: str, /, **values: object) -> None:
    if not condition:
        raise Hint(hint.format(**values))


def cut(text: str, width: int = WIDTH) -> str:
    """Text as one short line, without the memory addresses that would differ from run to run."""
    line = printable(re.sub(" at 0x[0-9a-fA-F]+", "", text[: width * 2])).replace("\n", " ")
    return line if len(line) <= width else line[: width - 3] + "..."


def shown(value: Any, width: int = WIDTH) -> str:
    """A short repr, however large the value is, and even if it holds itself."""
    return cut("".join(islice(_pieces(value), width)), width)


def require_finished(value: Any) -> None:
    require(
        repr(...) not in islice(_pieces(value), _MOST_PIECES),
        _("Replace the ... with your answer, and run the cell again."),
    )


def _pieces(value: Any, depth: int = 0) -> Iterator[str]:
    items: Iterable[tuple[str, Any]]
    if depth > _DEEPEST:
        yield "..."
        return
    if isinstance(value, openai.BaseModel):  # it stays an object, under the last word of its long name
        opening, closing = re.sub(".*(?=[A-Z][a-z])", "", type(value).__name__) + "(", ")"
        items = ((f"{name}=", inner) for name, inner in value if name in value.model_fields_set)
    elif isinstance(value, dict):
        opening, closing, items = "{", "}", ((f"{key!r}: ", inner) for key, inner in value.items())
    elif isinstance(value, list):
        opening, closing, items = "[", "]", (("", inner) for inner in value)
    elif isinstance(value, tuple):
        opening, closing, items = "(", ",)" if len(value) == 1 else ")", (("", inner) for inner in value)
    elif isinstance(value, set) and value:  # sorted, since its own order differs from run to run
        opening, closing, items = "{", "}", (("", inner) for inner in sorted(value, key=repr))
    else:
        yield repr(value)
        return
    yield opening
    for place, (label, inner) in enumerate(items):
        yield ", " * bool(place) + label
        yield from _pieces(inner, depth + 1)
    yield closing
