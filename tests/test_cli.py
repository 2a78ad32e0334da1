import json
import os
import subprocess
import sys

from tests.course import lay_out
from tests.wire import QUESTION, assistant, call
from toolcall_lab.cli import main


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
