"""What .env and the environment ask for, checked before anything is sent."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import httpx2

from toolcall_lab.errors import SettingsError
from toolcall_lab.language import _
from toolcall_lab.settings.course import course_folder
from toolcall_lab.settings.env_file import Line, read_env_file
from toolcall_lab.settings.network import is_loopback
from toolcall_lab.settings.unused import point_out_files, point_out_lines
from toolcall_lab.wire import Json, parse

PROVIDER_NAMES = ("OPENAI_BASE_URL", "OPENAI_API_KEY", "OPENAI_MODEL")
OPTION_NAMES = ("TOOLCALL_MODE", "TOOLCALL_WEATHER", "TOOLCALL_EXTRA_BODY", "TOOLCALL_TIMEOUT", "TOOLCALL_LOCAL_MODEL")
DEFAULT_TIMEOUT = 120.0
IN_BROWSER = sys.platform == "emscripten"

# A provider's prefix; or else a UUID, or a longer run of letters and digits than a model's name has.
_KEY_PREFIX = re.compile(r"(Bearer\s|sk[-_]|gsk_|hf_|xai-|nvapi-|pplx-|AIza|eyJ)")
_RANDOM_RUN = re.compile(r"[0-9A-Za-z]{24}|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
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
    """Read the settings afresh, say which have no effect, and make them the ones that the weather follows too."""
    global _connected
    _connected = load_settings(tell=print)
    return _connected


def uses_sample_weather() -> bool:
    return (_connected or load_settings()).sample_weather


def provider_changed(provider: Provider) -> bool:
    """Whether connect() would now give something other than this provider."""
    try:
        return load_settings().provider != provider
    except SettingsError:
        return True


def load_settings(tell: Callable[[str], None] = lambda _note: None) -> Settings:
    # Decided before .env is opened, so that tests can rely on it whatever the file holds.
    exported = _option("TOOLCALL_MODE", []).lower()
    if _validating_a_notebook() or exported == "replay":
        return Settings()
    folder = course_folder()
    if exported == "local":
        return _local_despite_env(folder, tell)
    lines = _lines(folder)
    point_out_files(folder, lines, tell)
    mode = _choice("TOOLCALL_MODE", lines, ("replay", "live", "record", "local"))
    point_out_lines(lines, PROVIDER_NAMES, OPTION_NAMES, mode, tell)
    if mode == "replay":
        return Settings()
    if IN_BROWSER:
        raise SettingsError(
            _("In the browser, the course only replays. Set TOOLCALL_MODE=replay, or install it to go live.")
        )
    if mode == "local":
        return _local(lines)
    weather = _choice("TOOLCALL_WEATHER", lines, ("open-meteo", "sample"))
    return Settings(mode, _provider(lines), mode == "record" or weather == "sample")


def _lines(folder: Path | None) -> list[Line]:
    return read_env_file(folder / ".env") if folder and (folder / ".env").is_file() else []


def _local(lines: list[Line]) -> Settings:
    return Settings("local", None, _choice("TOOLCALL_WEATHER", lines, ("sample", "open-meteo")) == "sample")


def _local_despite_env(folder: Path | None, tell: Callable[[str], None]) -> Settings:
    """--local works whatever state .env is in, so what would be an error is only told."""
    settings = _local([])
    try:
        lines = _lines(folder)
        settings = _local(lines)
        point_out_lines(lines, PROVIDER_NAMES, OPTION_NAMES, "local", tell)
    except SettingsError as error:
        tell(str(error))
    return settings


def _validating_a_notebook() -> bool:
    """A kernel inherits the name of the test that started it, so this holds wherever pytest --nbval is run."""
    return re.search(r"\.ipynb::|::Cell \d", os.environ.get("PYTEST_CURRENT_TEST", "")) is not None


def _option(name: str, lines: list[Line]) -> str:
    return _clean(os.environ.get(name) or next((line.value for line in reversed(lines) if line.name == name), ""))


def _clean(value: str) -> str:
    return value.strip().strip("\"'“”‘’").strip()


def _choice(name: str, lines: list[Line], allowed: tuple[str, ...]) -> str:
    value = _option(name, lines).lower() or allowed[0]
    if value not in allowed:
        raise SettingsError(_("{name} must be one of: {allowed}.").format(name=name, allowed=", ".join(allowed)))
    return value


def _provider(lines: list[Line]) -> Provider:
    """URL, key and model all come from one place, so that a key never goes to another provider."""
    from_file = any(line.name in PROVIDER_NAMES for line in lines)
    url, key, model = (
        _one_value(name, [line.value for line in lines if line.name == name] if from_file else [os.getenv(name, "")])
        for name in PROVIDER_NAMES
    )
    if not url:
        raise _missing("OPENAI_BASE_URL", from_file)
    base_url = _base_url(url)
    if not model:
        raise _missing("OPENAI_MODEL", from_file)
    if not key and not is_loopback(base_url.host):
        raise _missing("OPENAI_API_KEY", from_file)
    if len(key) >= 16 and key in model + url:
        raise SettingsError(_("The key is also in OPENAI_MODEL or OPENAI_BASE_URL. Take it out of there."))
    if _KEY_PREFIX.match(model) or (_has_key_shape(model) and not _has_key_shape(key)):
        raise SettingsError(_("OPENAI_MODEL holds what looks like a key. The key belongs in OPENAI_API_KEY."))
    extra_body = _extra_body(_option("TOOLCALL_EXTRA_BODY", lines))
    return Provider(base_url, _key(key), model, extra_body, _timeout(_option("TOOLCALL_TIMEOUT", lines)))


def _has_key_shape(text: str) -> bool:
    return bool(_KEY_PREFIX.match(text) or (re.fullmatch(r"(?!sha256)[\w.=-]+", text) and _RANDOM_RUN.search(text)))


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
        message = _("{name} is not set. Fill in one provider's three lines in .env, which toolcall-lab start makes.")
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
    if body.get("stream"):  # the SDK would be handed a stream where it expects one reply
        raise SettingsError(_("TOOLCALL_EXTRA_BODY cannot turn streaming on. Pass stream=True to create() instead."))
    return body


def _timeout(text: str) -> float:
    seconds = parse(text) if text else DEFAULT_TIMEOUT
    if not isinstance(seconds, int | float) or not 0 < seconds <= 3600:
        raise SettingsError(_("TOOLCALL_TIMEOUT must be a number of seconds, up to 3600."))
    return seconds
