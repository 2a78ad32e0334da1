"""connect(): a real openai.OpenAI, with the course's transport underneath."""

import httpx2
import openai

from toolcall_lab.client import fallback
from toolcall_lab.client.live import HIDDEN_KEY, Live
from toolcall_lab.client.recorder import Recorder
from toolcall_lab.client.replayer import REPLAY_URL, Replayer
from toolcall_lab.client.transport import CourseTransport, Source
from toolcall_lab.errors import RecordingError, SettingsError
from toolcall_lab.language import _
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.settings import IN_BROWSER, Provider, Settings, adopt_settings
from toolcall_lab.settings.course import RECORDINGS, course_folder, find
from toolcall_lab.settings.local import class_server, running_server
from toolcall_lab.wire import clip

CONNECT_TIMEOUT = 10.0


def connect() -> tuple[openai.OpenAI, str]:
    """A client and the model's name, as the settings are now. Prints one line: replay or live, and from what."""
    return connect_with(running_server)


def connect_with(find_local: fallback.FindServer) -> tuple[openai.OpenAI, str]:
    settings = adopt_settings()
    provider = settings.provider
    transport, model = _live(settings, provider) if provider else _replay(settings, find_local)
    seconds = provider.timeout if provider else fallback.TIMEOUT
    client = openai.OpenAI(
        api_key=HIDDEN_KEY,
        base_url=transport.base_url,
        http_client=httpx2.Client(transport=transport),
        timeout=httpx2.Timeout(seconds, connect=min(seconds, CONNECT_TIMEOUT)),
        max_retries=0,
    )
    return client, model


def _replay(settings: Settings, find_local: fallback.FindServer) -> tuple[CourseTransport, str]:
    recordings = Recordings.of_the_course()
    if not recordings.model:
        raise RecordingError(
            _("{folder} holds no recordings. toolcall-lab start puts them back.").format(folder=find(RECORDINGS))
        )
    others = None
    if settings.mode == "local":
        others = fallback.Fallback(find_local)
        if settings.sample_weather:
            line = _("Local: recorded replies from {model}, and for anything else a model on this computer.")
        else:
            line = _("Local: recorded replies from {model}, or a model on this computer, with weather from Open-Meteo.")
    elif class_server():
        others = fallback.Fallback(class_server, in_class=True)
        line = _("Class: recorded replies from {model}, and for anything else a model on the teacher's computer.")
    elif IN_BROWSER:
        line = _("Replay: recorded replies from {model}. This site only replays.")
    else:
        line = _("Replay: recorded replies from {model}. For others, start with --local or set TOOLCALL_MODE=live.")
    print(line.format(model=clip(recordings.model)))
    return CourseTransport(REPLAY_URL, Replayer(recordings, others)), recordings.model


def _live(settings: Settings, provider: Provider) -> tuple[CourseTransport, str]:
    live = Live(provider)
    source: Source = live
    if settings.mode == "record":
        folder = course_folder()
        if folder is None:
            raise SettingsError(_("TOOLCALL_MODE=record needs a course folder. Make one with toolcall-lab start."))
        source = Recorder(live, folder)
        line = _("Record: {model} at {host} is asked, live, whatever it has not answered before.")
    elif settings.sample_weather:
        line = _("Live: {model} at {host}, with sample weather.")
    else:
        line = _("Live: {model} at {host}, with weather from Open-Meteo.")
    print(line.format(model=clip(provider.model), host=provider.host))
    return CourseTransport(str(provider.base_url), source), provider.model
