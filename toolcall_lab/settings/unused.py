"""Settings that the learner wrote and that have no effect: each gets a word on why."""

import difflib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from toolcall_lab.errors import SettingsError
from toolcall_lab.language import _
from toolcall_lab.settings.env_file import Line, read_env_file

_ENVIRONMENT_ONLY = re.compile(r"TOOLCALL_(LANGUAGE|RECORDING_NOTE)|\w+_PROXY")
# .env.txt, env, -Copy1.env.example, .env copy and the like, but not a script or a notebook.
_LIKE_ENV = re.compile(r"(.*\.)?env\b(?!.*\.(py|ipynb|sh|bat|ps1|md)$)", re.IGNORECASE)
# .env.bak and work.env were put aside on purpose.
_PUT_ASIDE = re.compile(r"\.env[.-](?!txt|example|copy).+|\w+\.env", re.IGNORECASE)


def point_out_files(folder: Path | None, in_use: list[Line], tell: Callable[[str], None]) -> None:
    """Name each file that was meant to be .env. It is an error if only that file asks to go live."""
    blank = not _chosen(in_use)
    for file in _lookalikes(folder):
        lines = []
        with suppress(SettingsError):  # a file that is not text was not meant as settings
            lines = _chosen(read_env_file(file))
        if all(line in in_use for line in lines):
            continue
        if folder:
            message = _("{file} is not read. Move its settings into {env}.").format(file=file, env=folder / ".env")
        else:
            message = _("{file} is not read, as it is in no course folder. Make one with toolcall-lab start.")
            message = message.format(file=file)
        asks_for_live = any(line.name == "TOOLCALL_MODE" for line in lines)
        if blank and asks_for_live and not _PUT_ASIDE.fullmatch(file.name) and not os.environ.get("TOOLCALL_MODE"):
            raise SettingsError(message)
        if blank or file.name == ".env" or (folder and file.stat().st_mtime > (folder / ".env").stat().st_mtime):
            tell(message)


def _chosen(lines: list[Line]) -> list[Line]:
    """What differs from a fresh copy of .env.example."""
    return [line for line in lines if not (line.name == "TOOLCALL_MODE" and "replay" in line.text.lower())]


def _lookalikes(folder: Path | None) -> Iterator[Path]:
    here = Path.cwd()
    places = {here}
    if folder:
        places |= {folder / "notebooks", *(place for place in here.parents if place.is_relative_to(folder))}
    for place in sorted(places):
        for file in sorted(place.glob("*[eE][nN][vV]*")):
            if _LIKE_ENV.match(file.name) and file.is_file() and (place, file.name) != (folder, ".env"):
                yield file


def point_out_lines(
    lines: list[Line], provider: tuple[str, ...], options: tuple[str, ...], mode: str, tell: Callable[[str], None]
) -> None:
    """Name each line of .env that is overruled, misspelt, or read only from the environment."""
    last = {line.name: line for line in lines}
    chose_replay = mode == "replay" and "TOOLCALL_MODE" in last
    for line in lines:
        where = {"line": line.number, "name": line.name}
        if line.name in options:
            if line != last[line.name]:
                message = _(".env, line {line}: {name} is set again on line {later}, which wins.")
                tell(message.format(**where, later=last[line.name].number))
            elif reason := _overruled(line, mode):
                tell(reason)
        elif _ENVIRONMENT_ONLY.fullmatch(line.name):
            if line.name not in os.environ:
                message = _(".env, line {line}: {name} is not read from .env. Set it in the terminal, before start.")
                tell(message.format(**where))
        elif line.name.startswith("TOOLCALL_"):
            message = _(".env, line {line}: {name} is not read from .env. Did you mean {nearest}?")
            message = message.format(**where, nearest=difflib.get_close_matches(line.name, provider + options, 1, 0)[0])
            if not chose_replay:
                raise SettingsError(message)
            tell(message)


def _overruled(line: Line, mode: str) -> str:
    """Why this line does not get what it asks for, if it does not."""
    written = line.text.partition(" #")[0].lower()
    exported = os.environ.get(line.name, "").strip().lower()
    if line.name == "TOOLCALL_MODE" and exported == "local":
        if "live" in written or "record" in written:
            return _("--local overrules TOOLCALL_MODE in .env. To ask your provider, run the command without --local.")
    elif exported not in written:
        return _("{name} is set in this terminal, so its line in .env has no effect.").format(name=line.name)
    elif line.name == "TOOLCALL_WEATHER" and "open-meteo" in written and mode in ("replay", "record"):
        return _("TOOLCALL_WEATHER in .env has no effect, since replay and record always use the sample weather.")
    return ""
