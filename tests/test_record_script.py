"""python -m scripts.record, on a course of three small lessons."""

import contextlib
import copy
import io
import os
import shutil
from unittest import mock

import pytest
from nbformat import v4

from scripts import lessons, record
from tests.wire import assistant, reply
from toolcall_lab.settings.course import FIRST_LESSON, RECORDINGS

FIRST, FURTHER, MINE = (f"notebooks/{name}" for name in (FIRST_LESSON, "further/more.ipynb", "我的 lesson.ipynb"))
IN_A_KERNEL = lessons.execute


def write_lesson(path, *questions, prose=""):
    sources = [
        "from toolcall_lab import connect; client, model = connect()",
        *(
            f"print(client.chat.completions.create(model=model, messages={[{'role': 'user', 'content': question}]})"
            ".choices[0].message.content)"
            for question in questions
        ),
    ]
    notebook = lessons.notebook_of(sources)
    notebook.cells.append(v4.new_markdown_cell(prose))
    lessons.write(notebook, path)


def in_this_process(notebook, folder):
    """What lessons.execute does, without the second that a kernel costs."""
    executed, names, here = copy.deepcopy(notebook), {}, os.getcwd()
    os.chdir(folder)
    try:
        for cell in lessons.code_cells(executed):
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(cell.source.replace("%reset -f", ""), names)
            cell.outputs = [v4.new_output("stream", text=printed.getvalue())]
    finally:
        os.chdir(here)
    return executed


@pytest.fixture
def run(live, course, monkeypatch):
    """Runs the script, and returns the questions that reached the provider. The course is recorded once already."""
    shutil.copy(lessons.ROOT / "weather_tool.py", course)
    for module in (lessons, record):
        monkeypatch.setattr(module, "ROOT", course)
    monkeypatch.setattr("toolcall_lab.replay.recordings.shipped_course", lambda: course)
    monkeypatch.setattr(lessons, "execute", in_this_process)
    monkeypatch.setattr(lessons, "city_questions", lambda _: ["city"])
    monkeypatch.setattr(record, "OTHER_QUESTIONS", {"en": [], "zh": []})
    write_lesson(course / FIRST, "shared", "first", prose="Change `first` to `varied`.")
    write_lesson(course / FURTHER, "shared", "further")
    live.default = lambda sent: (reply(assistant(content=f"{sent['model']} {len(live.requests)}")), 200, {})

    def run(*arguments, **environment):
        before = len(live.requests)
        with mock.patch.dict(os.environ, environment):
            record.main(list(arguments))
        return [request.body["messages"][0]["content"] for request in live.requests[before:]]

    assert run() == ["shared", "first", "varied", "further", "city", "city"]
    return run


def contents(course):
    return {path.relative_to(course).as_posix(): path.read_bytes() for path in course.glob("notebooks/**/*.*")}


def printed(path):
    return "".join(map(lessons.shown, lessons.code_cells(lessons.read(path))[1:]))


def change_model(course):
    (course / ".env").write_text((course / ".env").read_text().replace("mock-model", "newer"))


def test_recording_all_again_replaces_the_lessons_replies_and_leaves_a_users_own(run, course):
    own = course / RECORDINGS / "own.json"
    own.write_text('{"format": 1, "exchanges": []}')
    assert printed(course / FURTHER) == "mock-model 1\nmock-model 4\n"
    names = contents(course).keys()
    assert len(run()) == 6
    assert printed(course / FURTHER) == "mock-model 7\nmock-model 10\n"
    assert contents(course).keys() == names


def test_one_notebook_sends_only_its_own_requests_and_changes_no_other_file(run, course, monkeypatch):
    change_model(course)
    before = contents(course)
    write_lesson(course / MINE, "shared", "mine")
    monkeypatch.setattr(lessons, "execute", IN_A_KERNEL)
    assert run(MINE) == ["mine"]
    assert printed(course / MINE) == "mock-model 1\nThis reply was recorded from newer.\nnewer 7\n"
    after = contents(course)
    assert before.items() < after.items() and len(after) == len(before) + 2


def test_a_notebook_recorded_again_keeps_what_other_lessons_share(run, course):
    assert run(FURTHER) == ["further"]
    assert printed(course / FURTHER) == "mock-model 1\nmock-model 7\n"


def test_missing_sends_only_what_this_model_has_not_answered(run, course):
    write_lesson(course / FURTHER, "shared", "further", "added")
    assert run("--missing") == ["added"]
    change_model(course)
    assert len(run("--missing")) == 7


def test_core_keeps_the_further_lessons_own_replies(run, course):
    change_model(course)
    assert run("--core") == ["shared", "first", "varied", "city", "city"]
    assert printed(course / FURTHER) == "newer 7\nThis reply was recorded from mock-model.\nmock-model 4\n"


def test_outputs_asks_no_model(run, course):
    write_lesson(course / FURTHER, "further")
    assert run("--outputs") == []
    assert printed(course / FURTHER) == "mock-model 4\n"


def test_no_env_file_takes_the_provider_from_the_environment(run, live):
    provider = {"OPENAI_BASE_URL": live.url, "OPENAI_MODEL": "exported"}
    run(FURTHER, **provider)
    run(FURTHER, "--no-env-file", **provider)
    assert [request.body["model"] for request in live.requests[-2:]] == ["mock-model", "exported"]


def test_a_failed_run_changes_nothing(run, live, course):
    before = contents(course)
    live.send(reply(assistant(content="A newer answer.")))
    live.default = lambda _: ({"error": {"message": "no credit"}}, 402, {})
    with pytest.raises(SystemExit, match="(?s)no credit.*Nothing was changed"):
        run()
    assert contents(course) == before


def test_a_broken_convention_or_a_wrong_path_is_named_before_anything_is_sent(run, live, course):
    write_lesson(course / MINE, "mine", prose="Try it yourself.")
    with pytest.raises(SystemExit, match="lesson.ipynb: Cell 3 says"):
        run(MINE)
    with pytest.raises(SystemExit, match="is not a notebook in"):
        run("weather_tool.py")
    assert len(live.requests) == 6
