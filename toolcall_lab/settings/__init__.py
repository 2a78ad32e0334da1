"""What .env and the environment ask for, checked before anything is sent."""

import os
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

import httpx2

from toolcall_lab.errors import SettingsError
from toolcall_lab.language import _
from toolcall_lab.settings.course import course_folder
from toolcall_lab.settings.network import is_loopback
from toolcall_lab.wire import Json, parse

PROVIDER_NAMES = ("OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL")
OPTION_NAMES = ("TOOLCALL_MODE", "TOOLCALL_WEATHER", "TOOLCALL_EXTRA_BODY", "TOOLCALL_TIMEOUT")
DEFAULT_TIMEOUT = 120.0
IN_BROWSER = sys.platform == "emscripten"

_MISNAMED_FILES = (".env.txt", "env", "env.txt")
_PLACEHOLDER = re.compile(r"^(sk-)?(your[-_ ]|x{3,}$)|^<.*>$|\.\.\.|…|(?-i://RESOURCE\.)", re.IGNORECASE)


@dataclass(frozen=True)
class Provider:
    base_url: httpx2.URL
    key: str = field(repr=False)
    model: str
    extra_body: Json = field(repr=False)
    timeout: float

    @property
    def host(self) -> str:
        return self.base_url.netloc.decode()


@dataclass(frozen=True)
class Settings:
    mode: str = "replay"
    provider: Provider | None = None
    sample_weather: bool = True


_connected: Settings | None = None


def adopt_settings() -> Settings:
    """Read the settings afresh, and make them the ones that the weather follows too."""
    global _connected
    _connected = load_settings()
    return _connected


def uses_sample_weather() -> bool:
    return (_connected or load_settings()).sample_weather


def load_settings() -> Settings:
    # Decided before .env is opened, so that tests can rely on it whatever the file holds.
    if _clean(os.environ.get("TOOLCALL_MODE", "")).lower() == "replay":
        return Settings()
    in_file = _read_file(course_folder())
    options = {name: _clean(os.environ.get(name) or in_file.get(name, [""])[-1]) for name in OPTION_NAMES}
    mode = _choice("TOOLCALL_MODE", options, ("replay", "live", "record"))
    if mode == "replay":
        return Settings()
    if IN_BROWSER:
        raise SettingsError(
            _("In the browser, the course only replays. Set TOOLCALL_MODE=replay, or install it to go live.")
        )
    weather = _choice("TOOLCALL_WEATHER", options, ("open-meteo", "sample"))
    return Settings(mode, _provider(in_file, options), mode == "record" or weather == "sample")


def _read_file(folder: Path | None) -> dict[str, list[str]]:
    if folder is None:
        return {}
    if (folder / ".env").is_file():
        from toolcall_lab.settings.env_file import read_env_file  # slow to import, and most learners have no .env

        return read_env_file(folder / ".env", PROVIDER_NAMES + OPTION_NAMES)
    for name in _MISNAMED_FILES:
        if (folder / name).is_file():
            raise SettingsError(_("Found {name} but no .env. Rename it to exactly .env.").format(name=name))
    return {}


def _clean(value: str) -> str:
    return value.strip().strip("\"'“”‘’").strip()


def _choice(name: str, options: dict[str, str], allowed: tuple[str, ...]) -> str:
    value = options[name].lower() or allowed[0]
    if value not in allowed:
        raise SettingsError(_("{name} must be one of: {allowed}.").format(name=name, allowed=", ".join(allowed)))
    return value


def _provider(in_file: dict[str, list[str]], options: dict[str, str]) -> Provider:
    """URL, key and model all come from one place, so that a key never goes to another provider."""
    from_file = any(name in in_file for name in PROVIDER_NAMES)
    url, key, model = (
        _one_value(name, in_file.get(name, []) if from_file else [os.environ.get(name, "")]) for name in PROVIDER_NAMES
    )
    if not url:
        raise _missing("OPENAI_BASE_URL", from_file)
    base_url = _base_url(url)
    if not model:
        raise _missing("OPENAI_MODEL", from_file)
    if not key and not is_loopback(base_url.host):
        raise _missing("OPENAI_API_KEY", from_file)
    extra_body, timeout = _extra_body(options["TOOLCALL_EXTRA_BODY"]), _timeout(options["TOOLCALL_TIMEOUT"])
    if len(key) >= 16 and key in model + url:
        raise SettingsError(_("The key is also in OPENAI_MODEL or OPENAI_BASE_URL. Take it out of there."))
    return Provider(base_url, _key(key), model, extra_body, timeout)


def _one_value(name: str, given: list[str]) -> str:
    values = {_clean(value) for value in given} - {""}
    if len(values) > 1:
        raise SettingsError(
            _(".env sets {name} more than once. Keep one provider, and put # before the others.").format(name=name)
        )
    value = values.pop() if values else ""
    if value.startswith("$") or "${" in value:
        raise SettingsError(_("{name} refers to another variable. Write the value itself.").format(name=name))
    if _PLACEHOLDER.search(value):
        raise SettingsError(_("{name} still holds a placeholder. Put your own value there.").format(name=name))
    return value


def _missing(name: str, from_file: bool) -> SettingsError:
    if from_file:
        message = _("{name} is missing from .env. URL, key and model are read together: set all three there.")
    else:
        message = _("{name} is not set. Copy .env.example to .env and fill in one provider's three lines.")
    return SettingsError(message.format(name=name))


def _base_url(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text.rstrip("/").removesuffix("/chat/completions").rstrip("/") + "/")
        usable = url.scheme in ("http", "https") and url.host and (url.port or 0) < 65536
    except (httpx2.InvalidURL, ValueError):
        usable = False
    if not usable or re.search(r"[\s?#@]|[^\x00-\x7f]", text):
        raise SettingsError(
            _("OPENAI_BASE_URL must be a plain address that starts with https:// or http://, such as {url}").format(
                url="http://localhost:11434/v1"
            )
        )
    return url


def _key(text: str) -> str:
    key = re.sub(r"^(authorization:\s*)?bearer\s+", "", text, flags=re.IGNORECASE)
    if not re.fullmatch(r"[!-~]*", key):
        raise SettingsError(_("OPENAI_API_KEY holds a space or a character that no key has. Paste it again."))
    return key


def _extra_body(text: str) -> Json:
    body = parse(text or "{}")
    if not isinstance(body, dict):
        raise SettingsError(
            _("TOOLCALL_EXTRA_BODY must be one JSON object with straight quotes, such as {example}").format(
                example='{"reasoning_effort": "none"}'
            )
        )
    return body


def _timeout(text: str) -> float:
    seconds = parse(text) if text else DEFAULT_TIMEOUT
    if not isinstance(seconds, int | float) or not 0 < seconds <= 3600:
        raise SettingsError(_("TOOLCALL_TIMEOUT must be a number of seconds, up to 3600."))
    return seconds
