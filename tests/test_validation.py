"""The notebook checks can fail, and they replay whatever the settings say."""

import os
import shutil
import subprocess
import sys

from scripts import lessons
from tests.wire import QUESTION
from toolcall_lab.replay.recordings import file_name
from toolcall_lab.settings.course import RECORDINGS, lay_out

LESSON = "notebooks/07_the_whole_exchange.ipynb"


def replace_in(file, old, new):
    text = file.read_text(encoding="utf-8")
    assert old in text
    file.write_text(text.replace(old, new), encoding="utf-8")


def test_nbval_passes_an_intact_course_and_fails_each_kind_of_damage(live, course):
    for name in ("intact", "unrun", "recording", "result"):
        lay_out(course / name)
        shutil.copy(course / ".env", course / name)
    shutil.copy(lessons.ROOT / "conftest.py", course)
    notebook = lessons.read(course / "unrun" / LESSON)
    first, second = lessons.code_cells(notebook)[:2]
    first.update(outputs=[], execution_count=None)
    second.metadata.tags = ["nbval-ignore-output"]
    lessons.write(notebook, course / "unrun" / LESSON)
    replace_in(course / "recording" / RECORDINGS / file_name(QUESTION["content"]), "28°C", "29°C")
    replace_in(course / "result/weather_tool.py", '"CN", 28', '"CN", 29')

    targets = [f"{name}/{LESSON}" for name in ("intact", "unrun", "recording", "result")]
    options = ["-p", "tests.fast_start", "--nbval", "--nbval-current-env", "-rA", "--color=no"]
    environment = os.environ | {"TOOLCALL_MODE": "live", "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-m", "pytest", *options, *targets], capture_output=True, env=environment)
    out = done.stdout.decode()

    assert f"PASSED intact/{LESSON}::Cell 1" in out and "FAILED intact" not in out
    assert f"FAILED unrun/{LESSON}::Cell 0" in out and "no stored run" in out and "Remove the nbval marker" in out
    assert f"FAILED recording/{LESSON}::Cell 1" in out and "Cell outputs differ" in out
    assert f"FAILED result/{LESSON}::Cell 1" in out and "No reply was recorded" in out
    assert not live.requests
