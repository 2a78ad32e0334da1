"""The Python that runs in the browser: Pyodide, and a lock file that lists just the wheels beside it."""

import hashlib
import importlib.metadata
import json
import re
import shutil
import tarfile
import zipfile
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_PYTHON_VERSION, PYODIDE_VERSION

from scripts.lessons import ROOT
from scripts.site.commands import run, run_module

# A browser may keep a file for as long as it likes, so whatever changes here changes its address too.
FOLDER = f"static/pyodide/{PYODIDE_VERSION}"
LOCK = "pyodide-lock.json"
INTERPRETER_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip", LOCK)
KERNEL_NEEDS = ("micropip", "comm", "jedi", "ipython")
SAME_AS_INSTALLED = ("openai", "pydantic")

JEDIS_HINTS_FOR_OTHER_LIBRARIES = r"jedi/third_party/(typeshed/stubs|django-stubs)/"
# The lessons are published separately, and whatever else lies among them is the teacher's own.
ALL_BUT_RECORDINGS = r"toolcall_lab_course/notebooks/(?!recordings/[^/]+\.json$)"


def add_python(site: Path, work: Path) -> dict[str, Any]:
    """Put Python and its packages into the site, and return the settings that make a kernel load them."""
    target = site / FOLDER
    target.mkdir(parents=True)
    _download_interpreter(target, work)
    info = json.loads((target / LOCK).read_bytes())["info"]
    _download_wheels(target, work, f"pyemscripten_{info['abi_version']}")
    _leave_out(next(target.glob("jedi-*.whl")), JEDIS_HINTS_FOR_OTHER_LIBRARIES)
    _add_own_wheel(target, work)
    packages = {entry["name"]: entry for entry in map(_lock_entry, sorted(target.glob("*.whl")))}
    packages["toolcall-lab"]["depends"] = [name for name in packages if name != "toolcall-lab"]
    (target / LOCK).write_text(json.dumps({"info": info, "packages": packages}), encoding="utf-8")
    return {
        "pyodideUrl": f"./{FOLDER}/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {
            "packages": [*KERNEL_NEEDS, "toolcall-lab"],
            "lockFileURL": f"{FOLDER}/{LOCK}?{_sha256(target / LOCK)[:16]}",
        },
    }


def _download_interpreter(target: Path, work: Path) -> None:
    run([shutil.which("npm") or "npm", "pack", "--silent", f"pyodide@{PYODIDE_VERSION}"], work)
    with tarfile.open(work / f"pyodide-{PYODIDE_VERSION}.tgz") as archive:
        for name in INTERPRETER_FILES:
            member = archive.extractfile(f"package/{name}")
            assert member
            (target / name).write_bytes(member.read())


def _download_wheels(target: Path, work: Path, platform: str) -> None:
    """uv chooses the versions, since pip would judge each dependency's markers by this computer."""
    wanted = [*KERNEL_NEEDS, *(f"{name}=={importlib.metadata.version(name)}" for name in SAME_AS_INSTALLED)]
    (work / "wanted.in").write_text("\n".join(wanted), encoding="utf-8")
    for_browser = ["--python-version", PYODIDE_PYTHON_VERSION, "--only-binary", ":all:"]
    choose = ["uv", "pip", "compile", "wanted.in", str(ROOT / "pyproject.toml"), "--output-file", "chosen.txt"]
    run_module([*choose, "--python-platform", f"wasm32-{platform}", *for_browser], work)
    fetch = ["pip", "download", "--no-deps", "--requirement", "chosen.txt", "--dest", str(target)]
    run_module([*fetch, "--platform", f"{platform}_wasm32", *for_browser], work)


def _add_own_wheel(target: Path, work: Path) -> None:
    """A new recording does not change the version, so the wheel's name gets a build tag made from its bytes."""
    run_module(["uv", "build", "--wheel", "--out-dir", "wheel", str(ROOT)], work)
    wheel = next((work / "wheel").glob("*.whl"))
    _leave_out(wheel, ALL_BUT_RECORDINGS)
    name, version, tags = wheel.name.split("-", 2)
    shutil.move(wheel, target / f"{name}-{version}-0{_sha256(wheel)[:16]}-{tags}")


def _leave_out(wheel: Path, pattern: str) -> None:
    with zipfile.ZipFile(wheel) as whole:
        kept = [(member, whole.read(member)) for member in whole.infolist() if not re.match(pattern, member.filename)]
    with zipfile.ZipFile(wheel, "w") as slim:
        for member, content in kept:
            slim.writestr(member, content)


def _lock_entry(wheel: Path) -> dict[str, Any]:
    name, version, *_ = wheel.name.split("-")
    return {
        "name": name.replace("_", "-").lower(),
        "version": version,
        "file_name": wheel.name,
        "sha256": _sha256(wheel),
        "install_dir": "site",
        "package_type": "package",
        "imports": [],
        "depends": [],
    }


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
