"""Laying out the course and opening it in JupyterLab."""

import os
from pathlib import Path

from toolcall_lab.language import _
from toolcall_lab.settings.course import FIRST_LESSON, course_folder, lay_out

DEFAULT_FOLDER = "toolcall-lab-course"


def start(given: str | None, chinese: bool, lab_options: list[str]) -> None:
    current = course_folder()
    in_course = current and (current / "weather_tool.py").is_file()
    folder = Path(given or (current if current and in_course else DEFAULT_FOLDER)).expanduser().resolve()
    copied = lay_out(folder)
    print(_("The course is in {folder} ({count} files added).").format(folder=folder, count=copied), flush=True)

    from jupyterlab.labapp import LabApp

    os.chdir(folder)
    os.environ.pop("TOOLCALL_LANGUAGE", None)  # each notebook speaks its own language
    lesson = f"notebooks/{'zh/' if chinese else ''}{FIRST_LESSON}"
    defaults = {
        "--LabApp.default_url": f"/lab/tree/{lesson}",
        "--ContentsManager.allow_hidden": "True",  # for .env
    }
    given_options = {option.partition("=")[0] for option in lab_options}
    ours = [f"{name}={value}" for name, value in defaults.items() if name not in given_options]
    LabApp.launch_instance(argv=ours + lab_options)  # type: ignore[no-untyped-call]
