"""The notebook checks can fail, they replay whatever the settings say, and their tuning changes nothing."""

import json
import os
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest

from scripts import lessons
from tests.course import lay_out
from toolcall_lab.settings.course import RECORDINGS

LESSON = "notebooks/07_the_whole_exchange.ipynb"


def replace_in(files, old, new):
    for file in files:
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def test_nbval_passes_an_intact_course_and_fails_each_kind_of_damage(live, course):
    names = ("intact", "unrun", "recording", "result")
    for name in names:
        lay_out(course / name)
        shutil.copy(course / ".env", course / name)
    shutil.copy(lessons.ROOT / "conftest.py", course)
    notebook = lessons.read(course / "unrun" / LESSON)
    first, second = lessons.code_cells(notebook)[:2]
    first.update(outputs=[], execution_count=None)
    second.metadata.tags = ["nbval-ignore-output"]
    lessons.write(notebook, course / "unrun" / LESSON)
    replace_in((course / "recording" / RECORDINGS).glob("*.json"), "28°C", "29°C")
    replace_in([course / "result/weather_tool.py"], '"CN", 28', '"CN", 29')

    options = ["-p", "tests.fast_start", "--nbval", "--nbval-current-env", "-rA", "--color=no"]
    command = [sys.executable, "-m", "pytest", *options, *(f"{name}/{LESSON}" for name in names)]
    environment = os.environ | {"TOOLCALL_MODE": "live", "PYTHONUTF8": "1"}
    out = subprocess.run(command, capture_output=True, env=environment).stdout.decode()

    assert f"PASSED intact/{LESSON}::Cell 1" in out and "FAILED intact" not in out
    assert f"FAILED unrun/{LESSON}::Cell 0" in out and "no stored run" in out and "Remove the nbval marker" in out
    assert f"FAILED recording/{LESSON}" in out and "Cell outputs differ" in out
    assert f"FAILED result/{LESSON}" in out and "NotRecorded" in out
    assert not live.requests


def facts_of_a_kernel(folder):
    source = """
import json, os, sys
print(json.dumps({
    "pid": os.getpid(), "folder": os.getcwd(), "mark": os.environ.get("MARK"), "path": sys.path,
    "forked": "openai" in sys.modules, "used": hasattr(json, "used") or "toolcall_lab" in sys.modules,
}))
json.used = True"""
    folder.mkdir()
    (cell,) = lessons.execute(lessons.notebook_of([source]), folder).cells
    return SimpleNamespace(**json.loads(cell.outputs[0].text))


def test_each_kernel_is_a_new_process_with_its_own_folder_and_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("MARK", "set")
    first = facts_of_a_kernel(tmp_path / "一")
    monkeypatch.delenv("MARK")
    second = facts_of_a_kernel(tmp_path / "二")
    monkeypatch.setenv("PYTHONWARNINGS", "ignore::EncodingWarning")  # Python reads this only as it starts
    ordinary = facts_of_a_kernel(tmp_path / "三")

    assert (first.folder, second.folder) == (str(tmp_path / "一"), str(tmp_path / "二"))
    assert (first.mark, second.mark) == ("set", None)
    assert first.pid != second.pid and not second.used and second.path == ordinary.path
    assert second.forked == (sys.platform == "linux") and not ordinary.forked


@pytest.mark.parametrize(
    ("arguments", "workers"),
    [([__file__], False), ([f"{__file__}::a", f"{__file__}::b"], False), ([str(lessons.ROOT / "tests")], True)],
)
def test_one_file_starts_no_workers(pytestconfig, arguments, workers):
    assert bool(pytestconfig.hook.pytest_xdist_auto_num_workers(config=SimpleNamespace(args=arguments))) == workers
