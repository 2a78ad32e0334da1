"""Reading the course's settings out of a .env file, as people really save and type it."""

import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from toolcall_lab.errors import SettingsError
from toolcall_lab.language import _

MAX_BYTES = 100_000

# "set NAME=", "$env:NAME=", "NAME: " and a full-width sign all mean NAME=.
_ASSIGNMENT = re.compile(r"^(?:set\s+|export\s+|\$env:)?(\w+)\s*[=＝:：]\s*", re.IGNORECASE)
_OURS = re.compile(r"(?:(?:set|export)\s+)?\W?((?:OPENAI|TOOLCALL)_[A-Z0-9_]+|(?:HTTPS?|ALL|NO)_PROXY)", re.IGNORECASE)
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200c\u200d\u2060\ufeff"))


@dataclass(frozen=True)
class Line:
    """One setting. Its value is parsed only when it is needed, so that a slip in an unused line stops nothing."""

    number: int = field(compare=False)
    name: str
    text: str = field(repr=False)

    @property
    def value(self) -> str:
        from dotenv.parser import parse_stream

        binding = next(parse_stream(io.StringIO(self.text)))
        if binding.key != self.name or binding.value is None:
            raise SettingsError(
                _(".env, line {line}: write {name}=value, on one line and with no stray quotes.").format(
                    line=self.number, name=self.name
                )
            )
        return binding.value


def read_env_file(path: Path) -> list[Line]:
    """The lines that look meant for the course. Other programs' lines are passed over."""
    lines = []
    # A line at a time, so that one open quote cannot swallow the settings below it.
    for number, text in enumerate(_text(path).splitlines(), 1):
        text = text.translate(_INVISIBLE).strip()
        text = _ASSIGNMENT.sub(lambda found: found[1].upper() + "=", text)
        if not text.startswith("#") and (mentioned := _OURS.match(text)):
            lines.append(Line(number, mentioned[1].upper(), text))
    return lines


def _text(path: Path) -> str:
    import charset_normalizer  # slow to import, and not needed where there is no file

    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingsError(_(".env cannot be read: {reason}").format(reason=error.strerror)) from None
    if len(data) > MAX_BYTES:
        raise SettingsError(_(".env is over 100 kB. Delete it, and toolcall-lab start makes a new one."))
    readings = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "gb18030"], threshold=10)
    text = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if text is None or "\0" in str(text):
        raise SettingsError(_(".env cannot be read as text. Save it again as plain text, in UTF-8."))
    return str(text)
