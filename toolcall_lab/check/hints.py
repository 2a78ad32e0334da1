"""A hint, and the values that it quotes."""

import re
from itertools import islice
from typing import Any

import pydantic

from toolcall_lab.wire import printable

WIDTH = 300
_MOST_ITEMS = 30
_DEEPEST = 9


class Hint(BaseException):
    """Why an answer gets no tick. Not an Exception, so that neither the SDK nor the learner's own try catches it."""


def require(condition: object, hint: str, /, **values: object) -> None:
    if not condition:
        raise Hint(hint.format(**values))


def cut(text: str, width: int = WIDTH) -> str:
    """Text as one short line, without the memory addresses that would differ from run to run."""
    line = printable(re.sub(" at 0x[0-9a-fA-F]+", "", text[: width * 2])).replace("\n", " ")
    return line if len(line) <= width else line[: width - 3] + "..."


def shown(value: Any, depth: int = 0) -> str:
    """A short repr. The SDK's objects stay objects, under the last word of their long names."""
    if depth > _DEEPEST:
        return "..."
    if isinstance(value, pydantic.BaseModel):
        fields = (f"{name}={shown(inner, depth + 1)}" for name, inner in value if name in value.model_fields_set)
        return cut(f"{kind_of(value)}({', '.join(fields)})")
    if isinstance(value, dict):
        pairs = islice(value.items(), _MOST_ITEMS)
        return cut("{" + ", ".join(f"{shown(key, depth + 1)}: {shown(v, depth + 1)}" for key, v in pairs) + "}")
    if isinstance(value, list):
        return cut("[" + ", ".join(shown(item, depth + 1) for item in value[:_MOST_ITEMS]) + "]")
    if isinstance(value, set | frozenset) and value:
        return cut("{" + ", ".join(sorted(shown(item, depth + 1) for item in value)) + "}")
    return cut(repr(value))


def kind_of(value: object) -> str:
    return re.sub(".*(?=[A-Z][a-z])", "", type(value).__name__)
