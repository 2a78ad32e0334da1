"""Real Chromium, for the tests marked browser."""

import shutil

import pytest

PATIENCE = 180_000
LOOPBACK = ("http://127.0.0.1:", "http://teacher.test:", "blob:", "data:", "file:")


@pytest.fixture
def page(tmp_path):
    """A page in a new browser profile. Any request that leaves loopback fails the test.

    teacher.test is loopback too, but the browser takes it for another computer, and allows it no service worker.
    """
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
                "--disable-gpu",
                "--host-resolver-rules=MAP teacher.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
            ],
        )
        context.set_default_timeout(PATIENCE)
        context.on("request", lambda request: requested.append(request.url))
        yield context.pages[0]
        context.close()
    assert [url for url in requested if not url.startswith(LOOPBACK)] == []
