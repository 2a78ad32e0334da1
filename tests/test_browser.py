"""The built site in real Chromium, on a host that sends no cache headers. Run with: pytest -m browser"""

import contextlib
import functools
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from scripts import lessons
from tests.chromium import page  # noqa: F401
from tests.site_learner import Learner
from tests.wire import KEY
from toolcall_lab.wire import CHAT

pytestmark = pytest.mark.browser

LESSON = "06_send_the_second_request.ipynb"
OWN_LESSON = "notebooks/tides.ipynb"
OWN_CODE = """from toolcall_lab import connect

client, model = connect()
messages = [{"role": "user", "content": "When is high tide?"}]
client.chat.completions.create(model=model, messages=messages).choices[0].message.content"""
# Two lessons that were only opened, as the site's first release stored them in Chromium.
SAVED_BY_FIRST_RELEASE = Path(__file__).with_name("saved_by_first_site.json")


def write_own_lesson(project, title, answer):
    """A teacher's lesson with no translation, and a constructed recording for it."""
    lessons.write(new_notebook(cells=[new_markdown_cell(f"# {title}"), new_code_cell(OWN_CODE)]), project / OWN_LESSON)
    stored = json.loads(next((project / "notebooks/recordings").glob("*.json")).read_bytes())
    provenance = stored["exchanges"][0]["provenance"]
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": answer}}
    exchange = {
        "provenance": provenance,
        "endpoint": CHAT,
        "request": {"model": provenance["model"], "messages": [{"role": "user", "content": "When is high tide?"}]},
        "response": {"id": "tide", "object": "chat.completion", "choices": [choice]},
    }
    recording = {"format": 1, "lesson": "tides", "exchanges": [exchange]}
    (project / "notebooks/recordings/lesson-tides.json").write_text(json.dumps(recording))


def build(project, site):
    subprocess.run([sys.executable, "-m", "scripts.site", site], cwd=project, check=True)


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def make_old(*files):
    """With no cache headers, a browser keeps a file for a tenth of its age without asking again."""
    for file in files:
        os.utime(file, (time.time() - 3e7,) * 2)


@contextlib.contextmanager
def hosted(site):
    """Serve a site under a sub-path."""

    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, target):
            with contextlib.suppress(ConnectionError):
                super().copyfile(source, target)
            server.sent += source.tell()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=site.parent.parent)) as server:
        server.sent, server.url = 0, f"http://127.0.0.1:{server.server_port}/{site.parent.name}/{site.name}/"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A teacher's copy of the project, in which a key lies about."""
    project = tmp_path_factory.mktemp("project")
    left_out = shutil.ignore_patterns(".git", ".venv", "build", "wheels", ".env", ".*_cache")
    shutil.copytree(lessons.ROOT, project, dirs_exist_ok=True, ignore=left_out)
    for name in (".env", "notebooks/.env", "notebooks/.env.txt", "notebooks/env.txt", "notebooks/recordings/key.txt"):
        (project / name).write_text(f"TOOLCALL_MODE=live\nOPENAI_API_KEY={KEY}\n")
    write_own_lesson(project, "Tides <b>& moons", "At noon.")
    return project


@pytest.fixture(scope="module")
def built(project, tmp_path_factory):
    site = tmp_path_factory.mktemp("host") / "class/course"
    for name in ("CNAME", "lab-zh/index.html", "files/notebooks/withdrawn.ipynb"):  # an earlier build, on a host
        (site / name).parent.mkdir(parents=True, exist_ok=True)
        (site / name).write_text("earlier")
    build(project, site)
    make_old(*files_in(site))
    return site


@pytest.fixture(scope="module")
def host(built):
    with hosted(built) as server:
        yield server


@pytest.fixture
def learner(page, host):  # noqa: F811
    return Learner(page, host.url)


@pytest.fixture
def learner_in_the_room(page, host):  # noqa: F811
    """On plain HTTP from another computer, where there is no service worker."""
    return Learner(page, host.url.replace("127.0.0.1", "teacher.test"))


@pytest.fixture
def changing_site(page, built, tmp_path):  # noqa: F811
    site = shutil.copytree(built, tmp_path / "class/course")
    with hosted(site) as server:
        yield site, Learner(page, server.url)


def test_building_again_keeps_the_hosts_files_and_drops_a_withdrawn_lesson(built):
    assert (built / "CNAME").read_text() == "earlier"
    assert not (built / "files/notebooks/withdrawn.ipynb").exists()


def test_the_site_is_under_40_mb(built):
    assert sum(file.stat().st_size for file in files_in(built)) < 40e6


def test_the_site_holds_no_key(built):
    for file in files_in(built):
        assert not file.name.startswith(".") and KEY.encode() not in file.read_bytes()
    with zipfile.ZipFile(next(built.rglob("toolcall_lab-*.whl"))) as wheel:
        assert not any(KEY.encode() in wheel.read(name) for name in wheel.namelist())


def test_a_lesson_opens_with_no_outputs_and_reaches_the_answer_in_both_languages(learner, host):
    for visit, entrance, path, words in [
        ("cold", "lab", f"notebooks/{LESSON}", "partly cloudy"),
        ("warm", "lab-zh", f"notebooks/zh/{LESSON}", "多云"),
    ]:
        started, sent = time.monotonic(), host.sent
        learner.visit(path, entrance)
        assert learner.document.locator(".jp-OutputArea-output").count() == 0
        assert words in learner.run_all(path)
        print(f"{visit}: {time.monotonic() - started:.1f} s, {(host.sent - sent) / 1e6:.1f} MB")

    # Both kernels now run side by side, for notebooks of the same name.
    learner.turn_to(f"notebooks/{LESSON}")
    assert "only replays" in learner.run("import toolcall_lab; client, model = toolcall_lab.connect()")
    assert "only replays" in learner.run('import os; os.environ["TOOLCALL_MODE"] = "live"; toolcall_lab.connect()')


def test_a_teachers_own_lesson_is_listed_in_both_languages_and_runs(learner_in_the_room):
    learner = learner_in_the_room
    learner.page.goto(learner.site_url)
    links = learner.page.get_by_role("link", name="Tides <b>& moons")
    assert links.count() == 2
    links.last.click()
    learner.sees_file(OWN_LESSON)
    shown = learner.run_all(OWN_LESSON)
    assert "/lab-zh/" in learner.page.url and "At noon." in shown and "only replays" in shown


@pytest.mark.parametrize("who", ["learner", "learner_in_the_room"])
def test_an_edit_to_the_tool_works_after_the_restart_that_the_site_offers(who, request):
    learner = request.getfixturevalue(who)
    lesson = f"notebooks/zh/{LESSON}"
    learner.visit(lesson)
    assert learner.page.evaluate("isSecureContext") == (who == "learner")
    learner.press("帮助")
    learner.document.get_by_role("link", name="weather_tool.py").click()
    learner.sees_file("weather_tool.py")
    learner.add_to_file("MINE = '我的' * 2")
    learner.notice("weather_tool.py").get_by_role("button", name="重启").last.click()
    learner.turn_to(lesson)
    # A lesson from the first release does not say its language, and goes by its folder.
    shown = learner.run("import weather_tool as tool; print(tool.MINE, tool.get_current_weather('深圳'), len(In))")
    assert "我的我的" in shown and "多云" in shown and shown.strip().endswith(" 2")


@pytest.mark.parametrize(
    ("entrance", "download", "reset", "help_"),
    [("lab", "Download", "Reset", "Help"), ("lab-zh", "下载", "重置", "帮助")],
)
def test_a_learner_can_download_reset_and_find_help(learner_in_the_room, entrance, download, reset, help_):
    learner = learner_in_the_room
    learner.visit(OWN_LESSON, entrance)
    learner.type_in_first_cell("my work")
    with learner.page.expect_download() as downloading:
        learner.press(download)
    assert lessons.read(downloading.value.path()).cells[1].source == "my work"

    learner.press(reset)
    learner.confirm()
    learner.document.get_by_text("When is high tide?").wait_for()
    assert "my work" in str(learner.saved("notebooks/tides (copy).ipynb"))

    learner.press(help_)
    learner.document.get_by_text("Kernel > Restart Kernel").wait_for()
    learner.document.locator('a[href*="errors.md"]').click()
    learner.document.get_by_role("cell", name="tool_call_id").first.wait_for()


def test_a_correction_replaces_what_is_untouched_and_is_offered_for_what_is_edited(changing_site, project, tmp_path):
    site, learner = changing_site
    edited = f"notebooks/{LESSON}"
    learner.visit(edited)
    learner.type_in_first_cell("my work")
    learner.wait_until_saved(edited, "my work")
    learner.visit("weather_tool.py")
    learner.document.locator(".cm-content").press("Control+s")
    learner.wait_until_saved("weather_tool.py", "TOOLS")
    learner.visit(OWN_LESSON)
    assert "At noon." in learner.run_all(OWN_LESSON)
    learner.choose("Run", "Run Selected Cell")  # from the last cell, this adds an empty one
    learner.until(lambda: len(learner.saved_cells(OWN_LESSON)) == 3)

    corrected = shutil.copytree(project, tmp_path / "project")
    write_own_lesson(corrected, "Tides, corrected", "At midnight.")
    notebook = lessons.read(corrected / edited)
    notebook.cells.insert(0, new_markdown_cell("A correction."))
    lessons.write(notebook, corrected / edited)
    with (corrected / "weather_tool.py").open("a") as file:
        file.write("CORRECTED = 6 * 7\n")
    build(corrected, site)
    assert next(site.rglob("*.wasm")).stat().st_mtime < time.time() - 1e7  # so nobody downloads it again

    learner.visit(OWN_LESSON)
    assert "Tides, corrected" in learner.document.inner_text()
    assert "At midnight." in learner.run_all(OWN_LESSON)
    assert "42" in learner.run("import weather_tool; weather_tool.CORRECTED")

    learner.turn_to(edited)
    learner.document.get_by_text("my work").wait_for()
    learner.notice("updated").get_by_role("button", name="Get the new one").click()
    learner.document.get_by_role("paragraph").get_by_text("A correction.").wait_for()
    learner.notice("(copy)").get_by_role("button", name="Open it").click()
    learner.document.get_by_text("my work").wait_for()


@pytest.mark.parametrize("entrance", ["lab", "lab-zh"])
def test_work_saved_by_the_first_release_is_kept_if_edited_and_replaced_if_not(learner, entrance):
    untouched, edited = json.loads(SAVED_BY_FIRST_RELEASE.read_bytes())[:: 1 if entrance == "lab" else -1]
    edited["content"]["cells"][0]["source"] = "my work"
    learner.visit("docs/errors.md", entrance)
    learner.put_in_storage(untouched)
    learner.put_in_storage(edited)

    learner.visit(edited["path"], entrance)
    assert "my work" in learner.document.inner_text()
    assert learner.saved(untouched["path"]) is None
    assert "\\n," in str(edited) and "\\n," not in str(learner.saved(edited["path"]))


def test_a_page_that_the_browser_has_kept_for_too_long_replaces_itself(changing_site):
    site, learner = changing_site
    file = site / "lab/index.html"
    current = file.read_bytes()
    file.write_bytes(re.sub(rb'(?s)<script id="toolcall-lab-page".*?</script>', b"", current))  # as first released
    make_old(file)
    learner.visit("docs/help.md")
    assert learner.page.locator("#toolcall-lab-page").count() == 0
    file.write_bytes(current)
    learner.visit("docs/help.md")
    assert learner.page.locator("#toolcall-lab-page").count() == 1


def browsers_memory():
    """A page of memory that several of its processes share counts once."""
    import psutil

    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if "chrom" in process.name().lower():
                memory = process.memory_full_info()
                total += getattr(memory, "pss", memory.uss)
    return total


def test_following_every_lesson_takes_under_1_gb(learner_in_the_room):
    learner = learner_in_the_room
    paths = [path for path in lessons.lesson_paths() if "zh" not in path.relative_to(lessons.ROOT).parts]
    names = [path.relative_to(lessons.ROOT).as_posix() for path in paths]
    learner.visit(names[0])
    peak = 0
    for previous, path, name in zip([paths[0], *paths], paths, names, strict=False):
        if f"]({os.path.relpath(path, previous.parent)})" in lessons.read(previous).cells[-1].source:
            learner.follow(path.name)
        else:
            learner.open(name)
        learner.sees_file(name)
        learner.run_all(name)
        assert len(learner.page.workers) == 1
        peak = max(peak, browsers_memory())
    print(f"{len(names)} lessons: at most {peak / 1e6:.0f} MB of memory")
    assert 0 < peak < 1e9 and learner.tab("notebooks/").count() <= 3

    # Looking back starts the earlier lesson afresh, and costs the present one nothing.
    learner.run("mine = 6 * 7")
    learner.turn_to(names[-2])
    learner.notice("stopped to save memory").wait_for()
    assert "35" in learner.run("5 * 7")
    learner.turn_to(names[-1])
    assert "42" in learner.run("mine")

    # A link wins over the tab that was in front, and the tabs behind it get no kernel.
    learner.visit(names[-2])
    assert "35" in learner.run("5 * 7") and len(learner.page.workers) == 1
