"""The course as a static JupyterLite site that needs no other host."""

from pathlib import Path

from scripts.lessons import ROOT

OUTPUT = ROOT / "build/site"
# JupyterLite opens ?path= only on a page whose address starts with lab.
ENTRANCES = {"en": "lab", "zh": "lab-zh"}


def is_built(folder: Path) -> bool:
    return (folder / ENTRANCES["zh"]).is_dir()
