"""What a learner's code shows without being run. These facts go under a hint, and never decide a verdict."""

import dis
import inspect
import linecache
import re
from collections.abc import Iterable, Iterator
from types import CodeType
from typing import Any

import pydantic

from toolcall_lab.language import _
from toolcall_lab.wire import as_list, function_of

_KEEPS_NONE = re.compile(r"(?:\breturn|\w\s*=)\s*\w+\.(?:append|extend)\(")


def observations(function: Any) -> Iterator[str]:
    """In a notebook, a variable from a cell above easily stands in for an argument."""
    if not inspect.isfunction(function):
        return
    code = function.__code__
    read = variables_read(dis.get_instructions(code))
    if unused := [name for name in parameters(function) if name not in read]:
        yield _("Your function never uses its argument {name}.").format(name=unused[0])
    if outside := [name for name in _globals_read(code) if _is_leftover(name, function.__globals__.get(name))]:
        yield _("Your function reads {name}, a variable that was set outside it.").format(name=outside[0])
    if any(_KEEPS_NONE.search(linecache.getline(code.co_filename, line or 0)) for *_span, line in code.co_lines()):
        yield _("Your function uses what append or extend gives back, which is None. They change the list itself.")


def parameters(function: Any) -> tuple[str, ...]:
    return function.__code__.co_varnames[: function.__code__.co_argcount] if inspect.isfunction(function) else ()


def variables_read(steps: Iterable[dis.Instruction]) -> set[str]:
    loads = (step.argval for step in steps if re.search("LOAD_(FAST|DEREF|CLOSURE)", step.opname))
    return {name for names in loads for name in (names if isinstance(names, tuple) else [names])}


def _globals_read(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _globals_read(inner)


def _is_leftover(name: str, value: Any) -> bool:
    """Whether this is data that a cell left behind. Constants and tools are meant to be shared."""
    is_shared = name.isupper() or any(map(function_of, as_list(value))) and isinstance(value[0], dict)
    return isinstance(value, pydantic.BaseModel | list | dict | str) and not is_shared
