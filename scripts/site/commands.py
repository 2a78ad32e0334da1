"""Other programs, which the build runs in silence unless they fail."""

import subprocess
import sys
from pathlib import Path


def run(command: list[str], folder: Path) -> None:
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if done.returncode:
        sys.exit(done.stdout.decode(errors="replace"))


def run_module(arguments: list[str], folder: Path) -> None:
    run([sys.executable, "-m", *arguments], folder)
