import os

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from tests.wire import KEY
from toolcall_lab import connect
from toolcall_lab.errors import SettingsError
from toolcall_lab.settings import Settings, load_settings, provider_changed
from toolcall_lab.settings.course import shipped_course

CLEAN = f"""# 我的设置
TOOLCALL_MODE=live
OPENAI_BASE_URL=https://llm.example/v1
OPENAI_API_KEY={KEY}
OPENAI_MODEL=m-1
TOOLCALL_EXTRA_BODY={{"user": "小明"}}
"""


def load(course, content):
    (course / ".env").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_settings()


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "gbk")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("OPENAI_API_KEY", "openai_api_key").replace("live", "LIVE"),
        CLEAN.replace("=", " = ").replace("\n", " \u00a0\n  "),
        CLEAN.replace("=", "＝").encode("gbk"),
        CLEAN.replace("OPENAI", "set OPENAI"),
        CLEAN.replace("OPENAI", "export OPENAI"),
        CLEAN.replace("OPENAI", "$env:OPENAI"),
        CLEAN.replace("/v1", "/v1/"),
        CLEAN.replace("/v1", "/v1/chat/completions/"),
        CLEAN.replace(KEY, f"“{KEY}”"),
        CLEAN.replace(KEY, f'"Bearer {KEY} "  # mine'),
        CLEAN.replace(KEY, KEY + "\u200b"),
        CLEAN + "OPENAI_API_KEY2=abc\nOPENAI_MODEL_2='open quote",
        'OTHER_PROGRAM="open quote\nTOOLCALL_MODE=replay\n' + CLEAN,
    ],
    ids=lambda _: "",
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(course, content):
    provider = load(course, content).provider
    assert (provider.base_url, provider.key, provider.model) == ("https://llm.example/v1/", KEY, "m-1")
    assert provider.extra_body == {"user": "小明"}


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("=live", "=online", "TOOLCALL_MODE must be"),
        ("TOOLCALL_MODE", "TOOLCALL_MOD", "Did you mean TOOLCALL_MODE"),
        (KEY, "your-key", "OPENAI_API_KEY still holds a placeholder"),
        (KEY, "sk-...", "OPENAI_API_KEY still holds a placeholder"),
        (KEY, "${MY_KEY}", "OPENAI_API_KEY refers to"),
        (KEY, KEY + "密钥", "OPENAI_API_KEY holds"),
        (KEY, f'"{KEY}', "line 4: write OPENAI_API_KEY="),
        (KEY, "", "OPENAI_API_KEY is missing"),
        ("OPENAI_API_KEY=", "OPENAI_API_KEY ", "line 4: write OPENAI_API_KEY="),
        ("OPENAI_BASE_URL", "# OPENAI_BASE_URL", "OPENAI_BASE_URL is missing"),
        ("https://", "", "OPENAI_BASE_URL must be"),
        ("/v1", "/v1?key=abc", "OPENAI_BASE_URL must be"),
        ("llm.example", "RESOURCE.example", "OPENAI_BASE_URL still holds"),
        ("m-1", "m-1\nOPENAI_BASE_URL=https://other.example", "OPENAI_BASE_URL more than once"),
        ("m-1", KEY, "The key is also in"),
        ('"user"', "“user”", "TOOLCALL_EXTRA_BODY must be"),
        ('"user"', '"stream": true, "user"', "cannot turn streaming on"),
        ("m-1", "m-1\nTOOLCALL_TIMEOUT=soon", "TOOLCALL_TIMEOUT must be"),
        ("m-1", "m-1\n" + "#" * 100_000, "over 100 kB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_setting_that_cannot_work_is_named_and_the_key_is_not(course, old, new, named):
    with pytest.raises(SettingsError, match=named) as raised:
        load(course, CLEAN.replace(old, new))
    assert KEY not in str(raised.value)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(min_codepoint=0x3400, max_codepoint=0x323AF, categories=["Lo"]), min_size=1, max_size=8))
@example("䯌㾿夑䒫䭲㷟")
def test_valid_utf8_is_read_as_utf8_however_rare_its_characters(course, name):
    uncommented = CLEAN.partition("\n")[2]
    assert load(course, uncommented.replace("小明", name)).provider.extra_body == {"user": name}


@pytest.mark.parametrize("line", ["OPENAI_API_KEY2=abc", 'OPENAI_API_KEY="open', "TOOLCALL_TIMEOUT 5", "TOOLCALL_X=1"])
def test_a_slip_in_a_line_that_replay_does_not_need_does_not_stop_it(course, line):
    assert load(course, f"TOOLCALL_MODE=replay\n{line}").mode == "replay"


@pytest.mark.parametrize("host", ["localhost:11434", "127.0.0.1:8080", "[::1]:1234"])
def test_a_server_on_this_computer_needs_no_key(course, host):
    assert load(course, CLEAN.replace("llm.example", host).replace(KEY, "")).provider.key == ""


@pytest.mark.parametrize(
    "key", [KEY, "gsk_Ab1", "Qm7" * 11, "0f" * 16 + ".Zx9Zx9Zx9", "01234567-89ab-cdef-0123-456789abcdef"]
)
def test_a_key_in_place_of_the_model_is_never_shown(course, capsys, key):
    swapped = CLEAN.replace(KEY, "gpt-5.5").replace("m-1", key)
    (course / ".env").write_text(swapped, encoding="utf-8")
    with pytest.raises(SettingsError, match="OPENAI_MODEL holds what looks like a key") as raised:
        connect()
    assert key not in str(raised.value) + capsys.readouterr().out


@pytest.mark.parametrize(
    "model",
    ["Skywork-R1", "hf.co/a/b:Q4_K_M", "ft:gpt-4o:me::9aBc", "ep-20260101123456-abcde", f"/hub/{'ab1' * 13}/m.gguf"],
)
def test_a_models_name_is_not_taken_for_a_key(course, model):
    assert load(course, CLEAN.replace("m-1", model)).provider.model == model


@pytest.mark.parametrize(
    "name", [".env.txt", "env", "-Copy1.env.example", ".env - 副本.example", ".env.example", "notebooks/.env"]
)
@pytest.mark.parametrize("env", [None, "TOOLCALL_MODE=replay"])
def test_settings_in_the_wrong_file_are_pointed_out(course, monkeypatch, name, env):
    (course / "notebooks/further").mkdir(parents=True)
    monkeypatch.chdir(course / "notebooks/further")
    (course / name).write_text(CLEAN, encoding="utf-8")
    if env:
        (course / ".env").write_text(env)
    with pytest.raises(SettingsError) as raised:
        load_settings()
    assert str(raised.value) == f"{course / name} is not read. Move its settings into {course / '.env'}."


def test_env_outside_any_course_is_pointed_out(course):
    (course / ".env.example").unlink()
    with pytest.raises(SettingsError, match="no course folder"):
        load(course, CLEAN)


def notes():
    told = []
    load_settings(told.append)
    return "\n".join(told)


def test_a_file_put_aside_stops_nothing_and_is_named_only_while_it_could_be_meant(course):
    (course / ".env.bak").write_text(CLEAN.replace("m-1", "m-2"), encoding="utf-8")
    assert ".env.bak is not read" in notes()
    load(course, CLEAN)
    assert not notes()
    os.utime(course / ".env", (0, 0))
    assert ".env.bak is not read" in notes()


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (CLEAN + "TOOLCALL_MODE=replay", "line 2: TOOLCALL_MODE is set again on line 7"),
        (CLEAN + "https_proxy=http://proxy.example", "line 7: HTTPS_PROXY is not read from .env. Set it in the"),
        (CLEAN + "TOOLCALL_LANGUAGE=zh", "line 7: TOOLCALL_LANGUAGE is not read from .env. Set it in the"),
        ("TOOLCALL_MODE=replay\nTOOLCALL_MOD=live", "Did you mean TOOLCALL_MODE"),
    ],
    ids=lambda value: value[-20:],
)
def test_connect_names_a_line_that_has_no_effect(course, capsys, content, told):
    load(course, content)
    connect()
    assert told in capsys.readouterr().out


@pytest.mark.parametrize(
    ("exported", "content", "told"),
    [
        ("TOOLCALL_MODE=local", CLEAN, "--local overrules"),
        ("TOOLCALL_MODE=local", "TOOLCALL_MODE=record", "--local overrules"),
        ("TOOLCALL_MODE=local", "TOOLCALL_WEATHER=nice", "TOOLCALL_WEATHER must be"),
        ("TOOLCALL_MODE=local", "TOOLCALL_WETHER=open-meteo", "Did you mean TOOLCALL_WEATHER"),
        ("TOOLCALL_MODE=local", "\0\0\0", "cannot be read as text"),
        ("TOOLCALL_MODE=local", "TOOLCALL_MODE=replay # or live\nTOOLCALL_WEATHER=open-meteo", ""),
        ("TOOLCALL_MODE=live", CLEAN.replace("live", "replay"), "TOOLCALL_MODE is set in this terminal"),
        ("TOOLCALL_MODE=live", CLEAN, ""),
        ("TOOLCALL_TIMEOUT=5", CLEAN + "TOOLCALL_TIMEOUT=300", "TOOLCALL_TIMEOUT is set in this terminal"),
        ("TOOLCALL_MODE=", "TOOLCALL_WEATHER=open-meteo", "always use the sample weather"),
        ("TOOLCALL_MODE=", CLEAN.replace("live", "record") + "TOOLCALL_WEATHER=open-meteo", "always use the sample"),
        ("TOOLCALL_MODE=", CLEAN + "TOOLCALL_WEATHER=open-meteo", ""),
    ],
    ids=lambda value: value[-20:].strip("\0"),
)
def test_a_line_that_is_overruled_is_named_and_stops_nothing(course, monkeypatch, exported, content, told):
    monkeypatch.setenv(*exported.split("="))
    load(course, content)
    assert told in notes() and bool(told) == bool(notes())


def test_local_has_no_provider_and_sample_weather_unless_told_otherwise(course, monkeypatch):
    assert load(course, CLEAN.replace("live", "local")) == Settings("local", None, True)
    monkeypatch.setenv("TOOLCALL_MODE", "local")
    assert load(course, CLEAN + "TOOLCALL_WEATHER=open-meteo") == Settings("local", None, False)
    for broken in (b"\0\xff\0", "TOOLCALL_X=1\nTOOLCALL_WEATHER=nice"):
        assert load(course, broken) == Settings("local", None, True)


def test_a_provider_knows_when_it_is_out_of_date(course):
    provider = load(course, CLEAN).provider
    assert not provider_changed(provider)
    for changed in (CLEAN.replace(KEY, "sk-new"), CLEAN.replace("live", "replay"), CLEAN.replace(KEY, "")):
        (course / ".env").write_text(changed, encoding="utf-8")
        assert provider_changed(provider)


def test_a_copy_of_the_example_replays(course):
    assert load(course, (shipped_course() / ".env.example").read_bytes()).mode == "replay"


def test_a_key_in_the_environment_does_not_go_live(course, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    connect()
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("Replay") and "TOOLCALL_MODE=live" in line


def test_the_environment_beats_the_file_on_mode_even_if_the_file_is_broken(course, monkeypatch):
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert load(course, CLEAN + "TOOLCALL_NONSENSE=1").provider is None


def test_url_key_and_model_come_as_one_set(course, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "https://exported.example/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "exported-key")
    monkeypatch.setenv("OPENAI_MODEL", "exported")
    assert load(course, "TOOLCALL_MODE=live").provider.key == "exported-key"
    assert load(course, CLEAN).provider.key == KEY
    with pytest.raises(SettingsError, match="OPENAI_API_KEY is missing"):
        load(course, CLEAN.replace("OPENAI_API_KEY", "# "))


def test_env_is_read_in_the_course_folder_and_nowhere_above(course, monkeypatch):
    (course / ".env").write_text(CLEAN, encoding="utf-8")
    (course / "inner/notebooks").mkdir(parents=True)
    monkeypatch.chdir(course / "inner/notebooks")
    assert load_settings().mode == "live"
    (course / "inner/.env.example").touch()
    assert load_settings().mode == "replay"


def test_an_edit_takes_effect_at_the_next_connect(course):
    load(course, CLEAN)
    assert connect()[1] == "m-1"
    load(course, CLEAN.replace("m-1", "m-2"))
    assert connect()[1] == "m-2"


def test_a_browser_says_that_it_only_replays(course, monkeypatch):
    monkeypatch.setattr("toolcall_lab.settings.IN_BROWSER", True)
    with pytest.raises(SettingsError, match="only replays"):
        load(course, CLEAN)
