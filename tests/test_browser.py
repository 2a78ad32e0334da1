"""The static site and the slides in real Chromium. Run with: pytest -m browser"""

import functools
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scripts import lessons, slides
from tests.wire import KEY

pytestmark = pytest.mark.browser

LESSON = "06_send_the_second_request.ipynb"
PATIENCE = 90_000


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The site, built from a copy of the project in which a key lies about."""
    project = tmp_path_factory.mktemp("project")
    shutil.copytree(
        lessons.ROOT, project, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git", ".venv", "build", ".env")
    )
    for name in (".env", "notebooks/.env", "notebooks/.env.txt"):
        (project / name).write_text(f"TOOLCALL_MODE=live\nOPENAI_API_KEY={KEY}\n")
    site = tmp_path_factory.mktemp("host") / "class/lab"
    (site / "lab-zh").mkdir(parents=True)  # as an earlier build leaves it
    (site / "CNAME").write_text("class.example")
    subprocess.run([sys.executable, "-m", "scripts.site", site], cwd=project, check=True)
    return site


@pytest.fixture(scope="module")
def host(built):
    class Handler(SimpleHTTPRequestHandler):
        def copyfile(self, source, target):
            super().copyfile(source, target)
            server.sent += source.tell()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=built.parent.parent)) as server:
        server.sent, server.url = 0, f"http://127.0.0.1:{server.server_port}/class/lab/"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def page(tmp_path):
    """A page in a new browser profile. Any request that leaves loopback fails the test."""
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    requested = []
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            tmp_path / "profile",
            executable_path=path,
            viewport={"width": 1280, "height": 720},
            args=[
                "--disable-quic",
                "--host-resolver-rules=MAP teacher.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            ],
        )
        context.set_default_timeout(PATIENCE)
        context.on("request", lambda request: requested.append(request.url))
        yield context.pages[0]
        context.close()
    assert [
        url
        for url in requested
        if not url.startswith(("http://127.0.0.1:", "http://teacher.test:", "blob:", "data:", "file:"))
    ] == []


def output(page, text):
    return page.locator(".jp-OutputArea-output", has_text=text).first


def clear_when_ready(page):
    """Remove the stored outputs, so that whatever shows afterwards came from the browser's own kernel."""
    page.locator(".jp-CodeCell").first.wait_for()
    page.locator('.jp-Notebook-ExecutionIndicator[data-status="idle"]').wait_for()
    choose(page, "Edit", "Clear Outputs of All Cells")
    page.locator(".jp-OutputArea-output").first.wait_for(state="detached")


def choose(page, menu, item):
    page.locator(".lm-MenuBar-itemLabel", has_text=menu).click()
    page.locator(".lm-Menu-itemLabel").get_by_text(item, exact=True).click()


def run_to_the_answer(page):
    clear_when_ready(page)
    page.locator(".jp-Cell .jp-InputPrompt").first.click()
    for _ in range(5):
        page.keyboard.press("Shift+Enter")
    return page.locator(".jp-CodeCell").nth(2).locator(".jp-OutputArea-output").inner_text()


def run_in_last_cell(page, source):
    page.locator(".jp-CodeCell .cm-content").last.click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(source)
    page.keyboard.press("Control+Enter")


def test_building_again_keeps_the_hosts_own_files(built):
    assert (built / "CNAME").read_text() == "class.example"


def test_the_site_holds_no_key(built):
    for file in filter(lambda path: path.is_file(), built.rglob("*")):
        assert file.name != ".env" and KEY.encode() not in file.read_bytes()
    with zipfile.ZipFile(next(built.rglob("toolcall_lab-*.whl"))) as wheel:
        assert not any(KEY.encode() in wheel.read(name) for name in wheel.namelist())


@pytest.mark.parametrize(("folder", "words"), [("notebooks", "partly cloudy"), ("notebooks/zh", "多云")])
def test_lesson_06_reaches_the_answer(page, host, folder, words):
    for visit in ("cold", "warm"):
        started, sent = time.monotonic(), host.sent
        page.goto(f"{host.url}lab/index.html?path={folder}/{LESSON}")
        answer = run_to_the_answer(page)
        assert "28" in answer and words in answer
        print(f"{folder}, {visit}: {time.monotonic() - started:.1f} s, {(host.sent - sent) / 1e6:.1f} MB")


def test_chinese_works_over_plain_http_from_a_teachers_laptop(page, host):
    front_page = host.url.replace("127.0.0.1", "teacher.test")
    page.goto(front_page)
    link = page.get_by_text("开始学习中文版").get_attribute("href")
    page.goto(front_page + link.replace("00_why_tools.ipynb", LESSON))
    assert not page.evaluate("isSecureContext")
    assert "多云" in run_to_the_answer(page)


def test_an_exercise_is_checked_live_is_declined_and_edits_survive_a_reload(page, host):
    page.set_viewport_size({"width": 1280, "height": 3200})  # JupyterLab draws only the cells in view
    page.goto(f"{host.url}lab/index.html?path=notebooks/05_append_the_tool_message.ipynb")
    clear_when_ready(page)
    choose(page, "Run", "Run All Cells")
    output(page, "Replace the ...").wait_for()
    answer = 'check.tool_message(lambda call, result: dict(role="tool", tool_call_id=call.id, content=str(result)))'
    run_in_last_cell(page, answer)
    assert "✗" in output(page, "single quotes").inner_text()
    run_in_last_cell(page, answer.replace("str(", "json.dumps("))
    output(page, "✓").wait_for()

    run_in_last_cell(page, 'with open("../.env", "w") as file: file.write("TOOLCALL_MODE=live")\nconnect()')
    assert "only replays" in output(page, "SettingsError").inner_text()

    page.locator(".lm-TabBar-tab.jp-mod-dirty").wait_for(state="detached")
    page.reload()
    assert "TOOLCALL_MODE=live" in page.locator(".cm-content", has_text="../.env").inner_text()


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_slide_fits_and_stays_legible(page, tmp_path, language):
    deck = tmp_path / "deck.html"
    deck.write_text(slides.build(language), encoding="utf-8")
    page.goto(deck.as_uri())
    count = page.locator("section").count()
    assert count > 40
    for number in range(1, count + 1):
        page.get_by_text(f"{number} / {count}", exact=True).wait_for()
        content = page.locator(".current .content")
        box = content.bounding_box()
        assert box["y"] >= 0 and box["y"] + box["height"] <= 720, number
        assert content.evaluate("e => e.scrollWidth <= e.clientWidth + 1 && e.style.zoom >= 0.7"), number
        page.keyboard.press("ArrowRight")
