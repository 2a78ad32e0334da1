"""The line that says who is being waited for, and goes again when the wait is over."""

import sys
import unicodedata
from typing import Any

from toolcall_lab.display import in_notebook
from toolcall_lab.language import _
from toolcall_lab.settings.network import HAS_THREADS

QUIET_SECONDS = 2.0


class WaitingLine:
    def __init__(self, name: str) -> None:
        self._name = name
        self._text = ""
        self._display: Any = None
        if not HAS_THREADS:  # nothing can be drawn once the wait has begun
            self._draw(_("Waiting for {name}...").format(name=name))

    def update(self, waited: float) -> None:
        if waited >= QUIET_SECONDS:
            self._draw(_("Waiting for {name}... {seconds} s").format(name=self._name, seconds=int(waited)))

    def clear(self) -> None:
        self._draw("")

    def _draw(self, text: str) -> None:
        if text == self._text:
            return
        if in_notebook():
            from IPython.display import DisplayHandle

            content = {"text/plain": text} if text else {}
            if self._text:
                self._display.update(content, raw=True)
            else:
                self._display = DisplayHandle()
                self._display.display(content, raw=True)
        elif sys.stderr.isatty():
            # Backspaces and not a return, since the start of the line may hold half a streamed answer.
            sys.stdout.flush()
            old = _columns(self._text)
            print("\b" * old + " " * old + "\b" * old + text, end="", file=sys.stderr, flush=True)
        elif not self._text:
            print(text, file=sys.stderr, flush=True)
        self._text = text


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)
