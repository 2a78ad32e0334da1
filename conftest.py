"""What every test run is held to, however pytest is started."""

import os
import tempfile

import pytest

# Set before any kernel starts. Replay in the environment wins before .env is even opened, so no key is spent.
for name in [name for name in os.environ if name.startswith(("OPENAI_", "TOOLCALL_"))]:
    if name != "TOOLCALL_LOCAL_MODEL":  # only names a file, for pytest -m model
        del os.environ[name]
os.environ["TOOLCALL_MODE"] = "replay"

# Keeps the user's own start-up files and history out of the kernels.
_ipython_folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
os.environ["IPYTHONDIR"] = _ipython_folder.name


def pytest_unconfigure():
    _ipython_folder.cleanup()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    """nbval passes a cell without comparing it if the cell was never run, or carries one of nbval's markers."""
    if hasattr(item, "cell"):
        if item.cell.execution_count is None:
            pytest.fail("This cell has no stored run. Use: python -m scripts.record --outputs", pytrace=False)
        if not item.options["check"] or item.options["skip"] or item.options["check_exception"]:
            pytest.fail("Every cell must be compared. Remove the nbval marker or tag.", pytrace=False)
