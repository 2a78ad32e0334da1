"""Record the course again from the provider that .env names, and refresh the notebooks' stored outputs.

All work is done in a copy. The course's own files change only once every notebook has replayed.
"""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from nbclient.exceptions import CellExecutionError

from scripts import lessons
from toolcall_lab.errors import CourseError
from toolcall_lab.language import language_of
from toolcall_lab.settings import load_settings
from toolcall_lab.settings.course import RECORDINGS, lay_out
from toolcall_lab.wire import dump


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.record", description=__doc__)
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--core", action="store_true", help="keep the further lessons' recordings as they are")
    scope.add_argument("--missing", action="store_true", help="ask only what this model has not answered yet")
    scope.add_argument("--outputs", action="store_true", help="ask no model: only refresh the stored outputs")
    parser.add_argument("--no-env-file", action="store_true", help="take the provider from the environment alone")
    options = parser.parse_args()
    os.environ.pop("TOOLCALL_LANGUAGE", None)
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch, "course")
        os.environ["IPYTHONDIR"] = str(Path(scratch, "ipython"))
        lay_out(stage)
        before = {file: file.read_bytes() for file in stage.rglob("*.ipynb")}
        try:
            if not options.outputs:
                use_provider(stage if options.no_env_file else lessons.ROOT)
                if not (options.core or options.missing):
                    shutil.rmtree(stage / RECORDINGS, ignore_errors=True)
                record(stage, options.core)
            refresh_outputs(stage)
        except CellExecutionError as error:
            sys.exit(f"{error.ename}: {error.evalue}\nNothing was changed.")
        except CourseError as error:
            sys.exit(f"{error}\nNothing was changed.")
        except KeyboardInterrupt:
            sys.exit("Interrupted. Nothing was changed.")
        publish(stage, before)


def use_provider(course: Path) -> None:
    """Hand the provider to the kernels through the environment, so that no copy of .env is made."""
    os.environ["TOOLCALL_MODE"] = "record"
    os.chdir(course)
    provider = load_settings().provider
    os.chdir(lessons.ROOT)
    assert provider
    os.environ.update(
        OPENAI_BASE_URL=str(provider.base_url),
        OPENAI_API_KEY=provider.key,
        OPENAI_MODEL=provider.model,
        TOOLCALL_EXTRA_BODY=dump(provider.extra_body),
        TOOLCALL_TIMEOUT=str(provider.timeout),
    )


def record(stage: Path, core_only: bool) -> None:
    paths = [path for path in lessons.lesson_paths(stage) if lessons.is_core(path) or not core_only]
    for path in paths:
        print("Recording", path.relative_to(stage), flush=True)
        notebook = lessons.read(path)
        for version in (notebook, *lessons.variations(notebook)):
            lessons.execute(version, path.parent)
    for language in dict.fromkeys(map(language_of, paths)):
        for flags in ([], ["--no-tools"]):
            for question in lessons.city_questions(language):
                command = [sys.executable, "-m", "toolcall_lab", "ask", question, *flags]
                if subprocess.run(command, cwd=stage, check=False).returncode:
                    raise CourseError(f"No answer to: {question}")


def refresh_outputs(stage: Path) -> None:
    os.environ["TOOLCALL_MODE"] = "replay"
    for path in lessons.lesson_paths(stage):
        print("Replaying", path.relative_to(stage), flush=True)
        lessons.write(lessons.execute(lessons.read(path), path.parent), path)


def publish(stage: Path, before: dict[Path, bytes]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for file in [*(stage / RECORDINGS).glob("*.json"), *lessons.lesson_paths(stage)]:
        target = lessons.ROOT / file.relative_to(stage)
        if file in before and target.read_bytes() != before[file]:
            print(f"{target.name} was edited meanwhile and is left alone. Run again with --outputs.")
            continue
        unfinished = target.with_suffix(".tmp")
        target.parent.mkdir(exist_ok=True)
        shutil.copyfile(file, unfinished)
        unfinished.replace(target)
    print("Done. Read the answers, and check that the prose still agrees with them.")


if __name__ == "__main__":
    main()
