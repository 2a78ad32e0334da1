"""Reading the course's settings out of a .env file, as people really save and type it."""

import difflib
import io
import re
from pathlib import Path

import charset_normalizer
from dotenv.parser import parse_stream

from toolcall_lab.errors import SettingsError
from toolcall_lab.language import _

MAX_BYTES = 100_000

# "set NAME=", "$env:NAME=", "NAME: " and a full-width sign all mean NAME=.
_ASSIGNMENT = re.compile(r"^(?:set\s+|export\s+|\$env:)?(\w+)\s*[=＝:：]\s*", re.IGNORECASE)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))


def read_env_file(path: Path, names: tuple[str, ...]) -> dict[str, list[str]]:
    """Every value that the file gives to each of these names. Other programs' lines are passed over."""
    values: dict[str, list[str]] = {}
    # A line at a time, so that one open quote cannot swallow the settings below it.
    for number, line in enumerate(_text(path).splitlines(), 1):
        line = line.translate(_INVISIBLE).strip()
        line = _ASSIGNMENT.sub(lambda found: found[1].upper() + "=", line)
        mentioned = re.match(r"(?:(?:set|export)\s+)?\W?((?:OPENAI|TOOLCALL)_[A-Z_]+)", line, re.IGNORECASE)
        if line.startswith("#") or not mentioned:
            continue
        name = mentioned[1].upper()
        if name in names:
            values.setdefault(name, []).append(_value(name, line, number))
        elif name.startswith("TOOLCALL_"):
            raise SettingsError(
                _(".env, line {line}: {name} is not read from .env. Did you mean {nearest}?").format(
                    line=number, name=name, nearest=difflib.get_close_matches(name, names, 1, 0)[0]
                )
            )
    return values


def _text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingsError(_(".env cannot be read: {reason}").format(reason=error.strerror)) from None
    if len(data) > MAX_BYTES:
        raise SettingsError(_(".env is over 100 kB. Start again from a copy of .env.example."))
    text = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030"], threshold=10).best()
    if text is None or "\0" in str(text):
        raise SettingsError(_(".env cannot be read as text. Save it again as plain text, in UTF-8."))
    return str(text)


def _value(name: str, line: str, number: int) -> str:
    binding = next(parse_stream(io.StringIO(line)))
    if binding.key != name or binding.value is None:
        raise SettingsError(
            _(".env, line {line}: write {name}=value, on one line and with no stray quotes.").format(
                line=number, name=name
            )
        )
    return binding.value
