"""Record lessons from a real model, and store the outputs that they then give in replay.

All work is done in a copy. The course's own files change only once every lesson has replayed.
"""

import argparse
import os
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from nbclient.exceptions import CellExecutionError
from openai import OpenAIError

from scripts import conventions, lessons
from scripts.lessons import ROOT, Notebook
from toolcall_lab.client.recorder import COLLECT_IN, REUSE_FROM
from toolcall_lab.errors import CourseError
from toolcall_lab.local import local_model
from toolcall_lab.replay import files
from toolcall_lab.replay.files import Exchange
from toolcall_lab.replay.misses import OFFERED
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.settings import load_settings
from toolcall_lab.settings.course import RECORDINGS, write_whole
from toolcall_lab.wire import dump

# Asked with toolcall-lab ask, besides the main question for every sample city.
OTHER_QUESTIONS = {"en": ["Will it rain in Shenzhen tomorrow?"], "zh": ["深圳明天会下雨吗?"]}


class Lesson(NamedTuple):
    """What goes into one file of recordings: the runs that make its requests, and where they run."""

    name: str
    folder: Path
    runs: list[Notebook]


def main(arguments: list[str] | None = None) -> None:
    options = _options(arguments)
    paths = lessons.chosen(options.notebooks) or lessons.lesson_paths()
    os.environ.pop("TOOLCALL_LANGUAGE", None)
    try:
        _refuse(f"{path.name}: {fault}" for path in paths for fault in conventions.faults_on_reading(path))
        with tempfile.TemporaryDirectory() as scratch:
            stage = _copy_of_the_course(Path(scratch))
            staged = [stage / path.relative_to(ROOT) for path in paths]
            before = _contents(stage, staged)
            if not options.outputs:
                with ExitStack() as stack:
                    model = _use_local_model(stack) if options.local else _use_provider(stage, options.no_env_file)
                    _record(stage, staged, model, options)
            _store_outputs(staged)
            _publish(before, _contents(stage, staged))
    except CellExecutionError as error:
        sys.exit(f"{error.ename}: {error.evalue}\nNothing was changed.")
    except OpenAIError as error:
        sys.exit(f"{error}\nNothing was changed.")
    except KeyboardInterrupt:
        sys.exit("Interrupted. Nothing was changed.")
    print("Done. Read the answers, and check that the prose agrees with them.")


def _options(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m scripts.record", description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, metavar="NOTEBOOK", help="only these; by default, all")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--core", action="store_true", help="lessons 00 to 07; the others keep what replies they can")
    scope.add_argument("--missing", action="store_true", help="ask only what this model has not answered yet")
    scope.add_argument("--outputs", action="store_true", help="ask no model: only refresh the stored outputs")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--local", action="store_true", help="ask the local model, and not the provider in .env")
    source.add_argument("--no-env-file", action="store_true", help="take the provider from the environment alone")
    options = parser.parse_intermixed_args(arguments)
    if options.core and options.notebooks:
        parser.error("give either --core or notebooks")
    return options


def _refuse(faults: Iterable[str]) -> None:
    if text := "\n".join(faults):
        raise CourseError(text)


def _copy_of_the_course(scratch: Path) -> Path:
    """With the files that a lesson keeps beside it, and without .env."""
    stage = scratch / "course"
    shutil.copytree(ROOT / "notebooks", stage / "notebooks", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    for name in ("weather_tool.py", ".env.example"):
        shutil.copyfile(ROOT / name, stage / name)
    os.environ["IPYTHONDIR"] = str(scratch / "ipython")
    return stage


def _use_provider(stage: Path, from_environment: bool) -> str:
    os.environ["TOOLCALL_MODE"] = "record"
    os.chdir(stage if from_environment else ROOT)
    try:
        provider = load_settings().provider
    except CourseError as error:
        raise CourseError(f"{error}\nOr add --local, to record from a model on this computer.") from None
    finally:
        os.chdir(ROOT)
    assert provider
    _hand_to_kernels(str(provider.base_url), provider.key, provider.model, dump(provider.extra_body), provider.timeout)
    return provider.model


def _use_local_model(stack: ExitStack) -> str:
    running = stack.enter_context(local_model())
    running.wait()
    os.environ["TOOLCALL_RECORDING_NOTE"] = running.note
    _hand_to_kernels(running.url, running.key, running.name, "{}", 900)
    return running.name


def _hand_to_kernels(url: str, key: str, model: str, extra_body: str, timeout: float) -> None:
    """Through the environment, so that no copy of .env is made."""
    os.environ.update(TOOLCALL_MODE="record", OPENAI_BASE_URL=url, OPENAI_API_KEY=key, OPENAI_MODEL=model)
    os.environ.update(TOOLCALL_EXTRA_BODY=extra_body, TOOLCALL_TIMEOUT=str(timeout))


def _record(stage: Path, paths: list[Path], model: str, options: argparse.Namespace) -> None:
    """Lessons that make the same request must hold the same reply, so each reuses those before it."""
    earlier = list(Recordings(stage / RECORDINGS))
    first = [_lesson(path, stage) for path in paths if lessons.is_core(path) or not options.core]
    first += [] if options.notebooks else _terminal_questions(stage)
    then = [_lesson(path, stage) for path in paths if options.core and not lessons.is_core(path)]
    names = {lesson.name for lesson in first}
    kept = [old for old in earlier if options.notebooks and old.lesson and old.lesson not in names]
    kept += [old for old in earlier if options.missing and old.lesson and old.model == model]
    for lesson in first:
        kept += _record_lesson(lesson, kept, stage)
    for lesson in then:
        kept += _record_lesson(lesson, kept + earlier, stage)


def _lesson(path: Path, stage: Path) -> Lesson:
    notebook = lessons.read(path)
    runs = [notebook, *lessons.variations(notebook), lessons.solved(notebook)]
    return Lesson(lessons.name_of(path, stage), path.parent, runs)


def _terminal_questions(stage: Path) -> Iterator[Lesson]:
    for language, prefix in (("en", ""), ("zh", "zh/")):
        folder = stage / "notebooks" / prefix
        for name, questions in ((OFFERED, lessons.city_questions(language)), ("ask", OTHER_QUESTIONS[language])):
            commands = [["ask", question, *flags] for question in questions for flags in ([], ["--no-tools"])]
            cells = [f"assert main({command!r}) == 0, {f'No answer to: {command[1]}'!r}" for command in commands]
            if folder.is_dir():
                yield Lesson(
                    prefix + name, folder, [lessons.notebook_of(["from toolcall_lab.cli import main", *cells])]
                )


def _record_lesson(lesson: Lesson, reusable: list[Exchange], stage: Path) -> list[Exchange]:
    """Write the lesson's file anew, with just the exchanges that its runs use."""
    print("Recording", lesson.name, end=": ", flush=True)
    offered = _one_for_each_request(reusable)
    with tempfile.TemporaryDirectory() as reuse, tempfile.TemporaryDirectory() as collect:
        files.write(Path(reuse, "reusable.json"), offered.values())
        os.environ.update({REUSE_FROM: reuse, COLLECT_IN: collect})
        lessons.execute_together(lesson.runs, lesson.folder)
        used = _one_for_each_request(sorted(Recordings(Path(collect)), key=lambda exchange: exchange.saved))
    print(f"{len(used.keys() - offered)} requests sent, {len(used.keys() & offered)} replies reused", flush=True)

    held = [path for path in (stage / RECORDINGS).glob("[!.]*.json") if _holds(path, lesson.name)]
    for path in held:
        path.unlink()
    if used:
        files.write(stage / RECORDINGS / _file_name(lesson.name, stage), used.values(), lesson=lesson.name)
    return list(used.values())


def _one_for_each_request(exchanges: Iterable[Exchange]) -> dict[str, Exchange]:
    first: dict[str, Exchange] = {}
    for exchange in exchanges:
        first.setdefault(exchange.key, exchange)
    return first


def _holds(path: Path, lesson: str) -> bool:
    return any(exchange.lesson == lesson for exchange in files.read(path))


def _file_name(lesson: str, stage: Path) -> str:
    """ASCII only, so that it opens under any locale and from any archive. That can make two names alike."""
    name = "lesson-" + re.sub(r"[^\w]+", "-", lesson, flags=re.ASCII).strip("-").lower()
    while (stage / RECORDINGS / f"{name}.json").exists():
        name += "_"
    return f"{name}.json"


def _store_outputs(paths: list[Path]) -> None:
    os.environ["TOOLCALL_MODE"] = "replay"
    for path in paths:
        print("Replaying", path.name, flush=True)
        lessons.write(lessons.execute(lessons.read(path), path.parent), path)
    for folder in dict.fromkeys(path.parent for path in paths):
        _refuse(conventions.faults_on_replaying([path for path in paths if path.parent == folder]))


def _contents(stage: Path, notebooks: list[Path]) -> dict[Path, bytes]:
    """What the copy holds, by the place where each file belongs in the course."""
    return {ROOT / file.relative_to(stage): file.read_bytes() for file in [*(stage / RECORDINGS).glob("*"), *notebooks]}


def _publish(before: dict[Path, bytes], after: dict[Path, bytes]) -> None:
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    for target in {**after, **before}:
        if after.get(target) == before.get(target):
            continue
        if (target.read_bytes() if target.exists() else None) != before.get(target):
            print(f"{target.name} was edited meanwhile and is left alone. Run again with --missing.")
        elif target in after:
            write_whole(target, after[target])
        else:
            target.unlink()
    signal.signal(signal.SIGINT, interrupt)


if __name__ == "__main__":
    main()
