import pytest

from tests.wire import KEY
from toolcall_lab import connect
from toolcall_lab.errors import SettingsError
from toolcall_lab.settings import load_settings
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
        ("m-1", "m-1\nTOOLCALL_TIMEOUT=soon", "TOOLCALL_TIMEOUT must be"),
        ("m-1", "m-1\n" + "#" * 100_000, "over 100 kB"),
    ],
    ids=lambda value: value[:30],
)
def test_a_setting_that_cannot_work_is_named_and_the_key_is_not(course, old, new, named):
    with pytest.raises(SettingsError, match=named) as raised:
        load(course, CLEAN.replace(old, new))
    assert KEY not in str(raised.value)


def test_env_txt_is_pointed_out(course):
    (course / ".env.txt").write_text("TOOLCALL_MODE=live")
    with pytest.raises(SettingsError, match=r"\.env\.txt"):
        load_settings()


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
