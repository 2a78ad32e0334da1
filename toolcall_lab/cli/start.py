"""Laying out the course and opening it in JupyterLab."""

import errno
import os
import sys
from contextlib import nullcontext
from itertools import islice
from pathlib import Path

from toolcall_lab.cli.local import model_for_notebooks
from toolcall_lab.errors import CourseError
from toolcall_lab.language import _
from toolcall_lab.settings import OPTION_NAMES
from toolcall_lab.settings.course import FIRST_LESSON, course_folder, is_course
from toolcall_lab.settings.local import named_weights
from toolcall_lab.settings.upkeep import keep_up

DEFAULT_FOLDER = "toolcall-lab-course"

# Has JupyterLab list .env and no other hidden file, so that there is nothing to find, copy or rename.
JUPYTER_CONFIG = Path(__file__).with_name("jupyter")


def start(words: list[str], chinese: bool, local: bool) -> None:
    """The words are the folder and JupyterLab's options, in any order."""
    from jupyterlab.labapp import LabApp

    given, lab_options = _split(words)
    current = course_folder()
    folder = Path(given or (current if current and is_course(current) else DEFAULT_FOLDER)).expanduser().resolve()
    _prepare(folder)
    for name in filter(os.environ.get, OPTION_NAMES):
        if name != "TOOLCALL_LOCAL_MODEL" and not (local and name == "TOOLCALL_MODE"):
            print(_("{name} is set in this terminal, so its line in .env has no effect.").format(name=name))
    sys.stdout.flush()

    if weights := os.environ.get("TOOLCALL_LOCAL_MODEL") and named_weights():
        os.environ["TOOLCALL_LOCAL_MODEL"] = str(weights)  # a relative path was meant from here
    os.chdir(folder)
    os.environ.pop("TOOLCALL_LANGUAGE", None)  # each notebook speaks its own language
    config_path = (os.environ.get("JUPYTER_CONFIG_PATH"), str(JUPYTER_CONFIG))
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, config_path))
    if not any(option.startswith("--LabApp.default_url") for option in lab_options):
        lab_options.insert(0, f"--LabApp.default_url=/lab/tree/notebooks/{'zh/' if chinese else ''}{FIRST_LESSON}")
    with model_for_notebooks(chinese) if local else nullcontext():
        LabApp.launch_instance(argv=lab_options)  # type: ignore[no-untyped-call]


def _split(words: list[str]) -> tuple[str | None, list[str]]:
    """In "--port 8890" the second word is JupyterLab's, and in "--no-browser my-course" it is the folder."""
    from jupyter_server import serverapp
    from jupyterlab import labapp

    flags = {*serverapp.flags, *labapp.LabApp.flags, "help-all", "version"}
    aliases = {*serverapp.aliases, *labapp.LabApp.aliases}
    folders, options = [], []
    remaining = (word for word in words if word != "--")
    for word in remaining:
        name, equals, _value = word.lstrip("-").partition("=")
        if not word.startswith("-"):
            folders.append(word)
        elif name in flags or (equals and (name in aliases or "." in name)):
            options.append(word)
        elif name in aliases or "." in name:
            options += [word, *islice(remaining, 1)]
        else:
            raise CourseError(_("Neither start nor JupyterLab has an option {option}.").format(option=word))
    if len(folders) > 1:
        raise CourseError(
            _("start takes one folder, but got: {folders}. Put quotes around a name with spaces.").format(
                folders=", ".join(folders)
            )
        )
    return (folders[0] if folders else None), options


def _prepare(folder: Path) -> None:
    try:
        changes = keep_up(folder)
    except OSError as error:
        message = _("{file} cannot be written: {reason}. Nothing was lost. Put that right, and run start again.")
        message = message.format(file=error.filename, reason=error.strerror)
        if error.errno not in (errno.EACCES, errno.EROFS) or not is_course(folder):
            raise CourseError(message) from None
        print(message)  # a course that can only be read still runs
        return
    line = _("The course is in {folder} (files added: {added}, brought up to date: {updated}).")
    print(line.format(folder=folder, added=len(changes.added), updated=len(changes.updated)))
    if ".gitignore" in changes.updated:
        print(_("Your .gitignore has new lines at its end, which keep .env out of git."))
    for heading, names in (
        (_("These were cut short, and are whole again:"), changes.repaired),
        (_("What remained of files that were cut short is kept in:"), changes.remnants),
        (_("Left as you edited them:"), changes.edited),
        (_("Left as you edited them. For the newer version, rename yours and run start again:"), changes.outdated),
    ):
        if names:
            print(heading, *names, sep="\n  ")
