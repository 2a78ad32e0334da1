import io
import json

import pytest

from tests.wire import QUESTION, assistant, call, result
from toolcall_lab.cli import diagnose as command
from toolcall_lab.cli import main

BROKEN = {"messages": [QUESTION, assistant(call()), result("深圳")]}
TEXT = json.dumps(BROKEN, ensure_ascii=False, indent=2)


@pytest.fixture
def run(tmp_path, capsys):
    def run(data):
        file = tmp_path / "request.json"
        file.write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
        return main(["diagnose", str(file)]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.replace("\n", "\r\n").encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be")),
        BROKEN["messages"],
        {"url": "/v1/chat/completions", "body": BROKEN},
    ],
)
def test_a_broken_request_exits_1_however_it_was_saved(run, data):
    code, out, err = run(data)
    assert (code, err) == (1, "")
    assert out.startswith('Error: messages[2].tool_call_id: No call in messages[1] has the id "深圳".')


def test_advice_and_a_good_request_exit_0(run):
    assert run({"input": "Hi"}) == (0, "No problem was found.\n", "")
    code, out, _ = run({"messages": [QUESTION], "tool_choice": "auto"})
    assert code == 0 and out.startswith("Advice: tool_choice")


def test_a_dash_is_standard_input(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode("utf-16"))))
    assert main(["diagnose", "-"]) == 1
    assert "深圳" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b" \n", "empty"),
        (TEXT[:-30].encode(), "stops before its end"),
        (repr(BROKEN).encode(), "Python, not JSON"),
        (f"{TEXT}\n{TEXT}".encode(), "one request"),
        ("{\n“messages”: []}".encode(), "line 2, column 1: “messages”"),
        ('{\u00a0"messages": []}'.encode(), "U+00A0"),
        (TEXT.encode("gbk"), "UTF-8"),
        (b"[" * 100_000, "too deeply"),
        ({"choices": []}, "no request"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_no_request_exits_2_and_says_why(run, data, words):
    code, out, err = run(data)
    assert (code, out) == (2, "")
    assert "request.json" in err and words in err


def test_a_missing_or_huge_file_exits_2(run, tmp_path, monkeypatch):
    assert main(["diagnose", str(tmp_path / "missing.json")]) == main(["diagnose", str(tmp_path)]) == 2
    monkeypatch.setattr(command, "MAX_BYTES", 10)
    code, _, err = run(BROKEN)
    assert code == 2 and "too large" in err
