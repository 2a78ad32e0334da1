"""Whether this computer has the disk and the memory for a model."""

import shutil
import sys
from pathlib import Path

import psutil

from toolcall_lab.language import _
from toolcall_lab.settings.local import LocalModelError

_MEMORY_OF_THE_ENGINE = 300_000_000
_MEMORY_OF_A_SLOT = 300_000_000
_MEMORY_OF_THE_REST = 1_000_000_000  # the system, a browser and a kernel


def gigabytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e8 else f"{size / 1e6:.1f} MB"


def check_disk(folder: Path, needed: int) -> None:
    free = shutil.disk_usage(folder).free
    if free < needed:
        message = _(
            "The model needs {needed} of disk in {folder}, and {free} is free.\n"
            "Make room, or set TOOLCALL_LOCAL_MODEL to a .gguf file on another disk."
        )
        raise LocalModelError(message.format(needed=gigabytes(needed), folder=folder, free=gigabytes(free)))


def refuse_too_little_memory(file_size: int, slots: int) -> None:
    needed, total = _memory_for(file_size, slots) + _MEMORY_OF_THE_REST, psutil.virtual_memory().total
    if total < needed:
        message = _(
            "The model needs a computer with {needed} of memory, and this one has {total}.\n"
            "Set TOOLCALL_LOCAL_MODEL to a smaller .gguf file, or leave --local out and use a provider in .env."
        )
        raise LocalModelError(message.format(needed=gigabytes(needed), total=gigabytes(total)))


def check_memory(file_size: int, slots: int) -> None:
    """Memory that is only in use gets a warning, since the system can often take it back."""
    refuse_too_little_memory(file_size, slots)
    needed, free = _memory_for(file_size, slots), psutil.virtual_memory().available
    if free < needed:
        message = _("The model needs {needed} of memory, and {free} is free. Close other programs, or it will be slow.")
        print(message.format(needed=gigabytes(needed), free=gigabytes(free)), file=sys.stderr)


def _memory_for(file_size: int, slots: int) -> int:
    return file_size + _MEMORY_OF_THE_ENGINE + _MEMORY_OF_A_SLOT * slots
