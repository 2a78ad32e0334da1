"""The course's messages in the notebook's language, from a gettext catalogue."""

import gettext
import os
import re
from functools import cache
from pathlib import Path

LOCALE = Path(__file__).with_name("locale")


def use_language(code: str) -> None:
    """Give the course's messages, the tool's description and its sample data in "en" or "zh" from here on."""
    os.environ["TOOLCALL_LANGUAGE"] = code


def language() -> str:
    """TOOLCALL_LANGUAGE if it is set. Otherwise "zh" in a course's notebooks/zh, for a new notebook made there."""
    chosen = os.environ.get("TOOLCALL_LANGUAGE")
    if chosen:
        return "zh" if chosen.lower().startswith("zh") else "en"
    return language_of(os.getcwd())


@cache
def language_of(place: str | Path) -> str:
    """Only the nearest course counts: the folders above it may have any names."""
    for folder in (Path(place), *Path(place).parents):
        if folder.parts[-2:] == ("notebooks", "zh"):
            return "zh"
        if os.path.isdir(folder / "notebooks") or folder.name == "notebooks":
            break
    return "en"


def is_chinese(text: str) -> bool:
    return re.search("[\u4e00-\u9fff]", text) is not None


def translated(english: str, chinese: str) -> str:
    return chinese if language() == "zh" else english


def _(message: str) -> str:
    return _catalogue(language()).gettext(message)


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    return gettext.translation("toolcall_lab", LOCALE, [code], fallback=True)
