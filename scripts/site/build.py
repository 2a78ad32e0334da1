"""The site put together: JupyterLite, the course's files, Python, and the course's own extension."""

import filecmp
import json
import shutil
import tempfile
from pathlib import Path
from typing import Any

import jinja2

from scripts.lessons import ROOT
from scripts.site import ENTRANCES, contents
from scripts.site.commands import run_module
from scripts.site.contents import HERE, Published, edition
from scripts.site.interpreter import add_python
from toolcall_lab.settings.course import FIRST_LESSON

EXTENSION = "toolcall-lab"
KERNEL_PLUGIN = "@jupyterlite/pyodide-kernel-extension:kernel"
OVERRIDES = {
    "@jupyterlab/docmanager-extension:plugin": {
        "autosaveInterval": 2,
        "defaultViewers": {"markdown": "Markdown Preview"},
    },
    "@jupyterlab/notebook-extension:tracker": {"kernelShutdown": True},
}
# Icon fonts in formats from before WOFF2, an icon of 300 kB, and JupyterLite's own build settings.
UNUSED = ("build/fa-*.eot", "build/fa-*.svg", "build/fa-*.ttf", "build/fa-*.woff", "lab/favicon.ico", "rspack.*")
MERMAIDS_EXTRA_LAYOUT = b"org.eclipse.elk"  # 1.5 MB that only a diagram with "layout: elk" loads
# In these folders, what an earlier build left is deleted. Elsewhere it may be the host's own, or .git.
OWN_FOLDERS = ("api/contents", "build", "extensions", "files", "static/pyodide", *ENTRANCES.values())


def build(output: Path) -> list[Path]:
    """Build the site in output, and return its files."""
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        published = contents.publish(ROOT, work / "course")
        site = _build_jupyterlite(work)
        _finish(site, published, add_python(site, work))
        return _copy_over(site, output)


def _build_jupyterlite(work: Path) -> Path:
    (work / "overrides.json").write_text(json.dumps(OVERRIDES), encoding="utf-8")
    options = ["--contents=course", "--output-dir=site", "--apps=lab", "--no-sourcemaps", "--no-unused-shared-packages"]
    run_module(["jupyterlite_core", "build", *options], work)
    site = work / "site"
    unused = [file for pattern in UNUSED for file in site.glob(pattern)]
    for file in [*unused, *(file for file in site.glob("build/*.js") if MERMAIDS_EXTRA_LAYOUT in file.read_bytes())]:
        file.unlink()
    return site


def _finish(site: Path, published: list[Published], kernel: dict[str, Any]) -> None:
    file = site / "jupyter-lite.json"
    settings = json.loads(file.read_bytes())
    config = settings["jupyter-config-data"]
    config.update(appName="Tool Call Lab", faviconUrl="./icon-120x120.png")
    config["litePluginSettings"][KERNEL_PLUGIN].update(kernel)
    config["federated_extensions"].append(_add_extension(site))
    config["toolCallLab"] = {
        "page": _add_entrances(site),
        "editions": {file.path: file.edition for file in published},
        "unmarkedEditions": json.loads((HERE / "unmarked_editions.json").read_bytes()),
    }
    file.write_text(json.dumps(settings), encoding="utf-8")
    _add_front_page(site, published)


def _add_extension(site: Path) -> dict[str, str]:
    """Its folder is named after what it holds, so that no browser keeps an old copy."""
    sources = sorted(file for file in (HERE / "extension").iterdir() if file.is_file())
    version = edition([file.read_text(encoding="utf-8") for file in sources])
    folder = site / "extensions" / EXTENSION / version
    folder.mkdir(parents=True)
    for file in sources:
        shutil.copyfile(file, folder / file.name)
    return {"name": EXTENSION, "load": f"{version}/entry.js", "extension": "./plugin.js"}


def _add_entrances(site: Path) -> str:
    """A page for each language, both showing the same files. Returns the pages' version."""
    english, chinese = site / ENTRANCES["en"], site / ENTRANCES["zh"]
    page = (english / "index.html").read_text(encoding="utf-8")
    script = (HERE / "ask_the_host.js").read_text(encoding="utf-8")
    version = edition([page, script])
    added = f'<head><script id="toolcall-lab-page" data-version="{version}">{script}</script>'
    (english / "index.html").write_text(page.replace("<head>", added, 1), encoding="utf-8")
    shutil.copytree(english, chinese)
    settings = json.loads((chinese / "jupyter-lite.json").read_bytes())
    settings["jupyter-config-data"]["appUrl"] = f"./{chinese.name}"
    (chinese / "jupyter-lite.json").write_text(json.dumps(settings), encoding="utf-8")
    return version


def _add_front_page(site: Path, published: list[Published]) -> None:
    found = {file.path: file for file in published if file.path.endswith(".ipynb")}
    chinese = {path: file for path, file in found.items() if path.startswith("notebooks/zh/")}
    english = [file for path, file in found.items() if path not in chinese]
    # A lesson with no translation is listed in both languages, as it is.
    in_chinese = [chinese.pop(file.path.replace("notebooks/", "notebooks/zh/", 1), file) for file in english]
    template = jinja2.Template((HERE / "front_page.html.j2").read_text(encoding="utf-8"), autoescape=True)
    lessons = {"en": english, "zh": [*in_chinese, *chinese.values()]}
    (site / "index.html").write_text(
        template.render(entrances=ENTRANCES, first=FIRST_LESSON, lessons=lessons), encoding="utf-8"
    )


def _copy_over(site: Path, output: Path) -> list[Path]:
    """Only what differs is written, so that a returning browser downloads only that."""
    files = {output / file.relative_to(site): file for file in site.rglob("*") if file.is_file()}
    # The settings name everything else, so they go last: a class may be loading the site just now.
    for copy, file in sorted(files.items(), key=lambda pair: pair[0].name == "jupyter-lite.json"):
        if not (copy.is_file() and filecmp.cmp(file, copy, shallow=False)):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    for folder in OWN_FOLDERS:
        for old in sorted((output / folder).rglob("*"), reverse=True):
            if old.is_file() and old not in files:
                old.unlink()
            elif old.is_dir() and not any(old.iterdir()):
                old.rmdir()
    return list(files)
