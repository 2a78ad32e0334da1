"""What a GGUF file says about itself, and whether all of it is there.

The gguf package's reader takes seconds, as it makes an array of every word in the vocabulary. This skips them.
"""

import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import gguf

_NUMBERS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_LONGEST_TEXT = 2**26


@dataclass(frozen=True)
class Header:
    facts: dict[str, Any]
    size: int  # that the whole file must have


def read_header(path: Path) -> Header | None:
    """None if the file does not start with a whole GGUF header."""
    with path.open("rb") as file:
        try:
            return _header(file) if file.read(4) == b"GGUF" else None
        except (struct.error, ValueError, KeyError, TypeError, ArithmeticError, RecursionError):
            return None


def _header(file: BinaryIO) -> Header:
    _version, tensor_count, fact_count = _unpack(file, "IQQ")
    facts = {_name(file): _value(file, *_unpack(file, "I")) for _fact in range(fact_count)}
    end = 0
    for _tensor in range(tensor_count):
        _name(file)
        (rank,) = _unpack(file, "I")
        *shape, kind, offset = _unpack(file, f"{min(rank, 4)}QIQ")
        # A kind newer than the gguf package counts as empty, and the engine is left to judge it.
        block, block_bytes = gguf.GGML_QUANT_SIZES.get(kind, (1, 0))
        end = max(end, offset + math.prod(shape) // block * block_bytes)
    return Header(facts, file.tell() + -file.tell() % facts.get("general.alignment", 32) + end)


def _unpack(file: BinaryIO, layout: str) -> tuple[Any, ...]:
    return struct.unpack("<" + layout, file.read(struct.calcsize("<" + layout)))


def _text(file: BinaryIO) -> bytes:
    (length,) = struct.unpack("<Q", file.read(8))
    if length > _LONGEST_TEXT:
        raise ValueError(length)
    return file.read(length)


def _name(file: BinaryIO) -> str:
    if not (name := _text(file).decode()):
        raise ValueError(name)  # zeros, as a copy that was cut short can leave
    return name


def _value(file: BinaryIO, kind: int) -> Any:
    if kind == gguf.GGUFValueType.STRING:
        return _text(file).decode(errors="replace")
    if kind != gguf.GGUFValueType.ARRAY:
        return _unpack(file, _NUMBERS[kind])[0]
    kind, count = _unpack(file, "IQ")
    if kind == gguf.GGUFValueType.STRING:
        for _item in range(count):
            _text(file)
    else:
        file.seek(count * struct.calcsize(_NUMBERS[kind]), 1)
    return None
