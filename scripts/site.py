"""Build the course as a static JupyterLite site that needs no other host.

Building needs the browser extra, npm (which has the Pyodide interpreter) and a network.
"""

import argparse
import hashlib
import importlib.metadata
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION, PYODIDE_VERSION

from scripts.lessons import ROOT
from toolcall_lab.settings.course import FIRST_LESSON, RECORDINGS, lay_out

INTERPRETER_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", "pyodide-lock.json")
KERNEL_NEEDS = ("micropip", "comm", "jedi", "ipython")
SAME_AS_INSTALLED = ("openai", "pydantic")
PRELOAD = {"packages": [*KERNEL_NEEDS, "toolcall-lab"]}
KERNEL_PLUGIN = "@jupyterlite/pyodide-kernel-extension:kernel"
BUILT_MARKER = "lab-zh"

FRONT_PAGE = f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>Tool Call Lab</title>
<link rel="icon" href="lab/favicon.ico">
<body style="font: 24px/1.6 sans-serif; max-width: 30em; margin: 15vh auto; padding: 0 1em">
<h1>Tool Call Lab</h1>
<p><a href="lab/index.html?path=notebooks/{FIRST_LESSON}">Start the course in English</a></p>
<p lang="zh"><a href="lab-zh/index.html?path=notebooks/zh/{FIRST_LESSON}">开始学习中文版</a></p>
<!-- JupyterLite looks for this element in every index.html above its own. -->
<script id="jupyter-config-data" type="application/json" data-jupyter-lite-root=".">{{}}</script>
"""


def build(output: Path) -> None:
    if output.exists() and any(output.iterdir()) and not (output / BUILT_MARKER).exists():
        sys.exit(f"{output} holds other files. Name an empty folder, or one that holds an earlier build.")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        # Only the course's own files are laid out, so .env cannot get in. The wheel brings the recordings.
        lay_out(work / "course")
        shutil.rmtree(work / "course" / RECORDINGS)
        _build_jupyterlite(work)
        _add_chinese_entrance(work / "site")
        _add_python(work, work / "site/static/pyodide")
        # Over an earlier build, never in place of it: the folder may also hold a host's own files, or .git.
        shutil.copytree(work / "site", output, dirs_exist_ok=True)


def _build_jupyterlite(work: Path) -> None:
    kernel = {
        "pyodideUrl": "./static/pyodide/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": PRELOAD,
    }
    settings = {
        "appName": "Tool Call Lab",
        "litePluginSettings": {KERNEL_PLUGIN: kernel},
    }
    files = {
        "jupyter-lite.json": {"jupyter-lite-schema-version": 0, "jupyter-config-data": settings},
        # .env.example marks the course folder, and hidden files are left out unless allowed.
        "jupyter_lite_config.json": {
            "LiteBuildConfig": {"ignore_contents": [r"/\.env$"]},
            "ContentsManager": {"allow_hidden": True},
        },
        "overrides.json": {"@jupyterlab/docmanager-extension:plugin": {"autosaveInterval": 2}},
    }
    for name, content in files.items():
        (work / name).write_text(json.dumps(content), encoding="utf-8")
    options = ["--contents=course", "--output-dir=site", "--apps=lab", "--no-sourcemaps", "--no-unused-shared-packages"]
    _run([sys.executable, "-m", "jupyterlite_core", "build", *options], work)
    (work / "site/index.html").write_text(FRONT_PAGE, encoding="utf-8")


def _add_chinese_entrance(site: Path) -> None:
    """A second page for the same app, whose kernels start in notebooks/zh even when they cannot see the files.

    Over plain HTTP from another computer a browser allows no service worker. A kernel then starts in HOME
    and not in its notebook's folder, which is what tells the course its language.
    """
    shutil.copytree(site / "lab", site / "lab-zh")  # JupyterLite opens ?path= only where the page starts with lab
    file = site / "lab-zh/jupyter-lite.json"
    settings = json.loads(file.read_bytes())
    kernel = {"loadPyodideOptions": PRELOAD | {"env": {"HOME": "/home/notebooks/zh"}}}
    settings["jupyter-config-data"].update(appUrl="./lab-zh", litePluginSettings={KERNEL_PLUGIN: kernel})
    file.write_text(json.dumps(settings), encoding="utf-8")


def _add_python(work: Path, target: Path) -> None:
    """The interpreter, and a lock file that lists just the wheels beside it."""
    target.mkdir(parents=True)
    _run([shutil.which("npm") or "npm", "pack", "--silent", f"pyodide@{PYODIDE_VERSION}"], work)
    with tarfile.open(work / f"pyodide-{PYODIDE_VERSION}.tgz") as archive:
        for name in INTERPRETER_FILES:
            member = archive.extractfile(f"package/{name}")
            assert member
            (target / name).write_bytes(member.read())
    info = json.loads((target / "pyodide-lock.json").read_bytes())["info"]
    _download_wheels(work, target, f"pyemscripten_{info['abi_version']}")
    packages = {entry["name"]: entry for entry in map(_lock_entry, sorted(target.glob("*.whl")))}
    packages["toolcall-lab"]["depends"] = [name for name in packages if name != "toolcall-lab"]
    (target / "pyodide-lock.json").write_text(json.dumps({"info": info, "packages": packages}), encoding="utf-8")


def _download_wheels(work: Path, target: Path, platform: str) -> None:
    """uv chooses the versions, since pip would judge each dependency's markers by this computer."""
    _run([sys.executable, "-m", "build", "--wheel", "--outdir", str(target), str(ROOT)], work)
    wanted = [*KERNEL_NEEDS, *(f"{name}=={importlib.metadata.version(name)}" for name in SAME_AS_INSTALLED)]
    (work / "wanted.in").write_text("\n".join(wanted), encoding="utf-8")
    for_browser = ["--python-version", PYODIDE_PYTHON_VERSION, "--only-binary", ":all:"]
    choose = ["uv", "pip", "compile", "wanted.in", str(ROOT / "pyproject.toml"), "--output-file", "chosen.txt"]
    _run([sys.executable, "-m", *choose, "--python-platform", f"wasm32-{platform}", *for_browser], work)
    fetch = ["pip", "download", "--no-deps", "--requirement", "chosen.txt", "--dest", str(target)]
    _run([sys.executable, "-m", *fetch, "--platform", f"{platform}_wasm32", *for_browser], work)


def _lock_entry(wheel: Path) -> dict[str, Any]:
    name, version, *_ = wheel.name.split("-")
    return {
        "name": name.replace("_", "-").lower(),
        "version": version,
        "file_name": wheel.name,
        "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
        "install_dir": "site",
        "package_type": "package",
        "imports": [],
        "depends": [],
    }


def _run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if done.returncode:
        sys.exit(done.stdout.decode(errors="replace"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.site", description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=ROOT / "build/site")
    output = parser.parse_args().output.resolve()
    if not shutil.which("npm"):
        sys.exit("npm is not on PATH. It comes with Node.js.")
    build(output)
    print(f"Built. Serve it with: python -m http.server --directory {output}")


if __name__ == "__main__":
    main()
