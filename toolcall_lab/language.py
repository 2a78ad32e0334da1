"""The course's messages in the notebook's language, from a gettext catalogue."""

import gettext
import os
import re
from functools import cache
from pathlib import Path

LOCALE = Path(__file__).with_name("locale")


def language() -> str:
    """TOOLCALL_LANGUAGE if it is set. Otherwise "zh" under notebooks/zh, where Chinese notebooks run."""
    chosen = os.environ.get("TOOLCALL_LANGUAGE")
    if chosen:
        return "zh" if chosen.lower().startswith("zh") else "en"
    return language_of(Path.cwd())


def language_of(path: Path) -> str:
    return "zh" if "/notebooks/zh/" in path.as_posix() + "/" else "en"


def is_chinese(text: str) -> bool:
    return re.search("[\u4e00-\u9fff]", text) is not None


def translated(english: str, chinese: str) -> str:
    return chinese if language() == "zh" else english


def _(message: str) -> str:
    return _catalogue(language()).gettext(message)


@cache
def _catalogue(code: str) -> gettext.NullTranslations:
    return gettext.translation("toolcall_lab", LOCALE, [code], fallback=True)
