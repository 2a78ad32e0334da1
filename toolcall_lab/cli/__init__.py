"""The toolcall-lab command."""

import argparse
import io
import sys

import openai

from toolcall_lab.cli.ask import ask
from toolcall_lab.cli.diagnose import diagnose_file
from toolcall_lab.cli.start import DEFAULT_FOLDER, start
from toolcall_lab.language import language


def main(arguments: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a console that lacks a character must not crash
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        return _run(arguments)
    except (openai.OpenAIError, OSError) as error:
        sys.stdout.flush()
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="toolcall-lab", description="Learn how an LLM calls a tool.")
    commands = parser.add_subparsers(dest="command", required=True)
    starting = commands.add_parser(
        "start",
        usage="toolcall-lab start [FOLDER] [--zh] [--local] [JupyterLab options]",
        help="lay out the course and open it in JupyterLab",
        allow_abbrev=False,
        description=f"FOLDER is the course that you are in, or else ./{DEFAULT_FOLDER}. Your edits are never touched.",
    )
    starting.add_argument("--zh", action="store_true", help="open the Chinese edition")
    asking = commands.add_parser("ask", help="do both rounds in the terminal")
    asking.add_argument("question", nargs="+", metavar="QUESTION")
    asking.add_argument("--no-tools", action="store_true", help="ask without offering the weather tool")
    for command in (starting, asking):
        command.add_argument("--local", action="store_true", help="have a local model answer what was not recorded")
    diagnosing = commands.add_parser("diagnose", help="list the problems in a request that was saved as JSON")
    diagnosing.add_argument("file", metavar="FILE", help="- is standard input")

    if arguments[:1] == ["start"]:
        options, rest = parser.parse_known_args(arguments)
        start(rest, options.zh or language() == "zh", options.local)
        return 0
    options = parser.parse_args(arguments)
    if options.command == "diagnose":
        return diagnose_file(options.file)
    ask(" ".join(options.question).strip(), not options.no_tools, options.local)
    return 0
