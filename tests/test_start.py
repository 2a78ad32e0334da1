"""toolcall-lab start, and the folder that it looks after."""

import errno
import json
import os
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import ANY

import pytest

from tests.course import lay_out
from tests.wire import KEY
from toolcall_lab.cli import main
from toolcall_lab.settings import load_settings
from toolcall_lab.settings.course import MANIFEST, RECORDINGS, course_files, shipped_course
from toolcall_lab.settings.upkeep import keep_up

FIRST, SECOND, LAST = (
    f"notebooks/{name}.ipynb" for name in ("00_why_tools", "02_send_the_first_request", "07_the_whole_exchange")
)
OLD_RECORDING = f"{RECORDINGS}/hello-334d016f.json"


@pytest.fixture
def launched(monkeypatch, tmp_path):
    calls = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TOOLCALL_MODE")
    monkeypatch.setenv("JUPYTER_CONFIG_PATH", "")
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", lambda argv: calls.append((Path.cwd(), argv)))
    return calls


@pytest.fixture
def released(tmp_path):
    """Part of a folder that version 0.1.0 laid out."""
    with zipfile.ZipFile(Path(__file__).with_name("released_course.zip")) as archive:
        archive.extractall(tmp_path / "old")
    return tmp_path / "old"


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A shipped course that a test may change, as a new version would."""
    lay_out(tmp_path / "package")
    for module in ("course", "upkeep"):
        monkeypatch.setattr(f"toolcall_lab.settings.{module}.shipped_course", lambda: tmp_path / "package")
    return tmp_path / "package"


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def is_current(folder, name):
    return (folder / name).read_bytes() == course_files()[name].read_bytes()


def edit(file, words="my work"):
    notebook = json.loads(file.read_bytes())
    notebook["cells"][0]["source"].append(words)
    file.write_text(json.dumps(notebook))
    return file.read_bytes()


def run_and_save(file):
    notebook = json.loads(file.read_bytes())
    notebook["metadata"]["language_info"] = {"version": "3.13.9"}
    for cell in notebook["cells"]:
        cell.update(source="".join(cell["source"]), metadata={"scrolled": True}, outputs=[], execution_count=99)
    notebook["cells"].append({"cell_type": "code", "source": []})
    file.write_bytes(json.dumps(notebook, indent=2).replace("\n", "\r\n").encode())
    return file.read_bytes()


@pytest.mark.parametrize(
    "options",
    [[], ["--no-browser"], ["--port", "8890"], ["--port=8890", "-y"], ["--IdentityProvider.token", "", "--debug"]],
    ids=" ".join,
)
def test_the_folder_may_stand_before_or_after_any_option(launched, tmp_path, options):
    folder = tmp_path / "我的 course"
    assert main(["start", *options, "我的 course", "--zh"]) == main(["start", "--zh", str(folder), *options]) == 0
    assert launched == 2 * [(folder, ["--LabApp.default_url=/lab/tree/notebooks/zh/00_why_tools.ipynb", *options])]
    assert contents(folder).keys() == {*course_files(), ".env", ".gitignore", MANIFEST}
    assert load_settings().mode == "replay"


@pytest.mark.parametrize(
    ("words", "named"), [(["taken"], "taken"), (["my", "course"], "my, course"), (["--chinese", "mine"], "--chinese")]
)
def test_what_start_cannot_do_is_a_message(launched, tmp_path, capsys, words, named):
    (tmp_path / "taken").touch()
    assert main(["start", *words]) == 1
    assert named in capsys.readouterr().err and not launched and os.listdir(tmp_path) == ["taken"]


def test_the_local_model_runs_around_jupyterlab_with_the_weights_that_were_meant(launched, tmp_path, monkeypatch):
    @contextmanager
    def model(chinese):
        launched.append((chinese, os.environ["TOOLCALL_LOCAL_MODEL"]))
        yield
        launched.append("ended")

    monkeypatch.setattr(sys.modules["toolcall_lab.cli.start"], "model_for_notebooks", model)
    monkeypatch.setenv("TOOLCALL_LOCAL_MODEL", "m.gguf")
    assert main(["start", "--local", "mine", "--zh"]) == 0
    assert launched == [(True, str(tmp_path / "m.gguf")), (tmp_path / "mine", [ANY]), "ended"]


def test_start_names_a_variable_that_overrules_env(launched, monkeypatch, capsys):
    monkeypatch.setenv("TOOLCALL_MODE", "replay")
    assert main(["start"]) == 0
    assert "TOOLCALL_MODE is set in this terminal" in capsys.readouterr().out


def test_a_folder_whose_example_was_renamed_to_env_is_still_the_course(launched, released, monkeypatch):
    (released / ".env.example").unlink()
    (released / ".env").write_text("TOOLCALL_MODE=live\nOPENAI_BASE_URL=http://localhost/v1\nOPENAI_MODEL=mine")
    monkeypatch.chdir(released / "notebooks")
    assert load_settings().provider.model == "mine"
    assert main(["start"]) == 0
    assert launched[0][0] == released and load_settings().provider.model == "mine"


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.parametrize("own", [None, b"*.log", b".env\r\n!.env\r\n", "*.log\r\n".encode("utf-16")])
def test_git_add_stages_the_course_and_no_copy_of_the_key(tmp_path, own):
    ignore = tmp_path / ".gitignore"
    if own:
        ignore.write_bytes(own)
    keep_up(tmp_path)
    once = ignore.read_bytes()
    keep_up(tmp_path)
    assert ignore.read_bytes() == once and once.startswith(own or b"")
    (tmp_path / ".ipynb_checkpoints").mkdir()
    for name in (".env", ".env.txt", "-Copy1.env.example", "notebooks/.env", ".ipynb_checkpoints/.env-checkpoint"):
        (tmp_path / name).write_text(KEY)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    listing = ["git", "ls-files", "-z", "--others", "--exclude-standard"]
    staged = subprocess.check_output(listing, cwd=tmp_path).decode().split("\0")[:-1]
    assert set(staged) == {*course_files(), ".gitignore", MANIFEST}


def test_nbval_in_a_started_folder_replays_though_env_says_live(live, course):
    keep_up(course)
    (course / "conftest.py").write_text("# the learner's own\n")
    options = ["-p", "tests.fast_start", "--nbval", "--nbval-current-env", "--rootdir", str(course / "notebooks/zh")]
    environment = os.environ | {"PYTHONPATH": str(shipped_course())}
    command = [sys.executable, "-m", "pytest", *options, f"../../{LAST}"]
    done = subprocess.run(command, cwd=course / "notebooks/further", env=environment, capture_output=True)
    assert b" passed" in done.stdout and not live.requests


@pytest.mark.parametrize("test", ["up/notebooks/00.ipynb::Cell 0 (setup)", "::Cell 0 (setup)", "a.ipynb::a (call)"])
def test_a_notebook_under_pytest_replays_whatever_the_environment_says(live, monkeypatch, test):
    monkeypatch.setenv("TOOLCALL_MODE", "record")
    monkeypatch.setenv("PYTEST_CURRENT_TEST", test)
    assert load_settings().provider is None


def test_a_released_folder_is_brought_up_to_date_around_the_learners_work(package, released, launched, capsys):
    for name in (FIRST, SECOND, LAST):
        edit(package / name, "a correction")
    run_and_save(released / FIRST)
    edit(released / LAST)
    with (released / "weather_tool.py").open("a") as file:
        file.write("MINE = 1\n")
    (released / OLD_RECORDING).write_bytes((released / OLD_RECORDING).read_bytes().replace(b"SmolLM3", b"mine"))
    before = contents(released)
    assert main(["start", str(released)]) == 0
    changed = {name for name in before if before[name] != (released / name).read_bytes()}
    assert changed - {".env.example"} == {FIRST, SECOND}
    assert all(is_current(released, name) for name in course_files().keys() - before.keys() | changed)
    left = capsys.readouterr().out.partition("Left as you edited them")[2]
    assert LAST in left and "weather_tool.py" in left and FIRST not in left


def test_an_edited_released_lesson_and_the_new_one_both_replay_after_start(released, launched, capsys):
    edit(released / LAST)
    assert main(["start", str(released)]) == 0
    for file in (released / LAST, shipped_course() / LAST):
        capsys.readouterr()
        cells = [cell for cell in json.loads(file.read_bytes())["cells"] if cell["cell_type"] == "code"]
        exec("\n".join("".join(cell["source"]) for cell in cells), {})
        assert "28" in capsys.readouterr().out


def test_each_later_version_reaches_the_files_that_were_not_edited(package, tmp_path):
    folder = tmp_path / "mine"
    keep_up(folder)
    original, mine, ran = (folder / LAST).read_bytes(), edit(folder / LAST), run_and_save(folder / SECOND)
    assert keep_up(folder).edited == [LAST]
    for version in ("2", "3"):
        edit(package / FIRST, version), edit(package / LAST, version)
        changes = keep_up(folder)
        assert (changes.updated, changes.outdated) == ([FIRST], [LAST]) and is_current(folder, FIRST)
        assert (folder / LAST).read_bytes() == mine and (folder / SECOND).read_bytes() == ran
    (folder / LAST).write_bytes(original)
    run_and_save(package / FIRST)  # only its stored outputs are new
    assert keep_up(folder).updated == [FIRST, LAST]


def test_the_replies_of_an_updated_lesson_are_kept_for_edited_notebooks(package, tmp_path):
    name = f"{RECORDINGS}/lesson-x.json"
    for reply in ("old", "new"):
        (package / name).write_text(json.dumps({"lesson": "x", "exchanges": [reply]}))
        keep_up(tmp_path / "mine")
    (earlier,) = (tmp_path / "mine" / RECORDINGS).glob("earlier-lesson-x-*.json")
    assert json.loads(earlier.read_bytes()) == {"exchanges": ["old"]} and is_current(tmp_path / "mine", name)


@pytest.mark.parametrize("manifest", ["", "[1]", json.dumps({LAST: 3})])
def test_a_damaged_manifest_costs_no_edit(tmp_path, manifest):
    keep_up(tmp_path)
    mine = edit(tmp_path / LAST)
    (tmp_path / MANIFEST).write_text(manifest)
    keep_up(tmp_path)
    assert (tmp_path / LAST).read_bytes() == mine


def test_a_full_disk_leaves_no_part_of_a_file(launched, tmp_path, monkeypatch, capsys):
    def write_half(path, content, write=Path.write_bytes):
        if b"# 02" in content:
            write(path, content[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as full:
        full.setattr(Path, "write_bytes", write_half)
        assert main(["start", "mine"]) == 1
    assert "02_send_the_first_request.ipynb cannot be written: No space" in capsys.readouterr().err
    assert all(
        is_current(tmp_path / "mine", name) for name in contents(tmp_path / "mine").keys() - {".gitignore", MANIFEST}
    )
    assert main(["start", "mine"]) == 0 and is_current(tmp_path / "mine", SECOND)


@pytest.mark.parametrize("size", [0, 20, 1001])
def test_files_that_were_cut_short_are_made_whole(tmp_path, size):
    lay_out(tmp_path)
    for name in course_files():
        content = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(content[:size].rstrip()[:-1])
    changes = keep_up(tmp_path)
    assert changes.repaired == list(course_files()) and not changes.remnants
    assert all(is_current(tmp_path, name) for name in course_files())


def test_what_was_cut_short_and_may_hold_work_is_kept(package, released):
    (package / OLD_RECORDING).unlink(missing_ok=True)
    remains = [edit(released / LAST)[:900], b'{"format": 1, "mi']
    (released / LAST).write_bytes(remains[0])
    (released / OLD_RECORDING).write_bytes(remains[1])
    changes = keep_up(released)
    assert {(released / name).read_bytes() for name in changes.remnants} == set(remains)
    assert is_current(released, LAST) and not (released / OLD_RECORDING).exists()


def test_a_shortened_or_broken_file_is_an_edit(tmp_path):
    keep_up(tmp_path)
    tool = (tmp_path / "weather_tool.py").read_bytes()
    (tmp_path / "weather_tool.py").write_bytes(tool[: tool.rindex(b"\n\n\ndef ")])
    (tmp_path / FIRST).write_text('{"cells": [\n<<<<<<< HEAD')
    (tmp_path / LAST).write_text("my work")
    before = contents(tmp_path)
    assert keep_up(tmp_path).edited == ["weather_tool.py", FIRST, LAST] and contents(tmp_path) == before


def test_a_clone_gains_only_env(released):
    (released / "toolcall_lab/settings").mkdir(parents=True)
    before = contents(released)
    keep_up(released)
    assert contents(released) == before | {".env": course_files()[".env.example"].read_bytes()}


def test_a_clones_env_is_never_handed_on(package, tmp_path):
    for name in (".env", "notebooks/.env"):
        (package / name).write_text(KEY)
    keep_up(tmp_path / "started")
    lay_out(tmp_path / "copied")
    assert contents(tmp_path / "copied").keys() == course_files().keys()
    assert not any(KEY.encode() in content for content in contents(tmp_path / "started").values())
