"""The toolcall-lab command."""

import argparse
import io
import os
import sys
from pathlib import Path

import openai

from toolcall_lab.ask import ask
from toolcall_lab.course import FIRST_LESSON, course_folder, lay_out
from toolcall_lab.errors import CourseError
from toolcall_lab.language import _, is_chinese, language
from toolcall_lab.tools import Tool
from toolcall_lab.wire import function_of

DEFAULT_FOLDER = "toolcall-lab-course"


def main(arguments: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a console that lacks a character must not crash
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _run(arguments)
    except (openai.OpenAIError, OSError) as error:
        sys.stdout.flush()
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="toolcall-lab", description="Learn how an LLM calls a tool.")
    commands = parser.add_subparsers(dest="command", required=True)
    start = commands.add_parser(
        "start",
        usage="toolcall-lab start [FOLDER] [--zh] [JupyterLab options]",
        help="lay out the course and open it in JupyterLab",
        allow_abbrev=False,
        description=f"FOLDER is the course that you are in, or else ./{DEFAULT_FOLDER}. No file is overwritten.",
    )
    start.add_argument("--zh", action="store_true", help="open the Chinese edition")
    asking = commands.add_parser("ask", help="do both rounds in the terminal")
    asking.add_argument("question", nargs="+", metavar="QUESTION")
    asking.add_argument("--no-tools", action="store_true", help="ask without offering the weather tool")

    if arguments[:1] == ["start"]:
        options, rest = parser.parse_known_args(arguments)
        # Only a leading word is the folder: in "--port 8890", 8890 is JupyterLab's.
        folder = rest.pop(0) if rest and not rest[0].startswith("-") else None
        _start(folder, options.zh or language() == "zh", rest)
    else:
        options = parser.parse_args(arguments)
        _ask(" ".join(options.question).strip(), not options.no_tools)


def _ask(question: str, with_tools: bool) -> None:
    question = question.encode(errors="surrogateescape").decode(errors="replace")  # as typed, in an ASCII locale too
    if not question:
        raise CourseError(_("The question is empty."))
    if is_chinese(question):
        os.environ.setdefault("TOOLCALL_LANGUAGE", "zh")
    try:
        import weather_tool  # only now, since its descriptions follow the language

        schemas = weather_tool.TOOLS if with_tools else []
        tools = [Tool.from_function(getattr(weather_tool, function_of(schema)["name"])) for schema in schemas]
    except Exception as error:
        reason = f"{type(error).__name__}: {error}"
        raise CourseError(_("weather_tool.py cannot be used. {reason}").format(reason=reason)) from None
    ask(question, schemas, tools)


def _start(given: str | None, chinese: bool, lab_options: list[str]) -> None:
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
