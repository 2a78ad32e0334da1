import json
import os
import re
import subprocess
import sys

from tests.wire import KEY, QUESTION, assistant, call, reply
from toolcall_lab.cli import main
from toolcall_lab.settings.course import lay_out

ASKED = QUESTION["content"]


def test_ask_replays_both_rounds(capsys):
    assert main(["ask", ASKED]) == 0
    out = capsys.readouterr().out
    assert re.search(r"get_current_weather\(.*sample data.*assistant\n.*28", out, re.DOTALL)
    assert len(re.findall(r"Round \d: \S+, \d+ ms, \d+ tokens in, \d+ out \(replayed\)", out)) == 2


def test_no_tools_is_one_round(capsys):
    assert main(["ask", *ASKED.split(), "--no-tools"]) == 0
    out = capsys.readouterr().out
    assert "Round 1" in out and "Round 2" not in out and "get_current_weather" not in out


def test_live_it_shows_that_it_waits_and_answers_a_bad_call_with_an_error(live, capsys):
    live.send(reply(assistant(call(), call("call_b", '{"location": "Par'))))
    live.send(reply(usage=None))
    assert main(["ask", ASKED]) == 0
    out, err = capsys.readouterr()
    assert "Waiting for mock-model" in err
    assert "11 tokens in, 7 out\n" in out and "? tokens in" in out and "replayed" not in out
    good, bad = (json.loads(message["content"]) for message in live.requests[1].body["messages"][2:])
    assert good["temperature_c"] == 28 and "Par" in bad["arguments"] and bad["error"]


def test_as_a_check_of_a_provider_it_fails_if_the_tool_is_not_used_to_the_end(live, capsys):
    live.send(reply(assistant(call())))
    live.send(reply(assistant(call("call_b"))))
    assert main(["ask", ASKED]) == 1
    assert "no answer in two rounds" in capsys.readouterr().err


def test_a_call_written_as_text_fails_and_a_plain_answer_is_pointed_out(live, capsys):
    live.send(reply(assistant(content='{"name": "get_current_weather"}')))
    assert main(["ask", ASKED]) == 1
    live.send(reply())
    assert main(["ask", ASKED]) == 0
    assert "without calling a tool" in capsys.readouterr().out


def test_a_failure_is_a_message_and_an_exit_code(live, capsys):
    live.send({"error": {"message": f"Bad key {KEY}"}}, 401)
    assert main(["ask", ASKED]) == 1
    assert "Bad key [key hidden]" in capsys.readouterr().err


def test_diagnose_ends_with_the_code_of_what_it_found(tmp_path):
    file = tmp_path / "request.json"
    assert main(["diagnose", str(file)]) == 2
    for messages, code in (([QUESTION], 0), ([QUESTION, assistant(call())], 1)):
        file.write_text(json.dumps({"model": "m", "messages": messages}))
        assert main(["diagnose", str(file)]) == code


def run(folder, *arguments, **environment):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, env=os.environ | environment, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_chinese_question_works_from_any_folder_on_a_gbk_console(tmp_path):
    no_utf8 = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "gbk"}
    out = run(tmp_path, "-m", "toolcall_lab", "ask", "北京今天天气怎么样？", **no_utf8).decode("gbk")
    assert "示例数据" in out and "第 2 轮" in out


def test_a_notebook_imports_the_learners_own_weather_tool(tmp_path):
    folder = tmp_path / "我的 course"
    lay_out(folder)
    with (folder / "weather_tool.py").open("a") as file:
        file.write("\nEDITED = 'yes'\n")
    assert run(folder / "notebooks/further", "-c", "import weather_tool; print(weather_tool.EDITED)").strip() == b"yes"
