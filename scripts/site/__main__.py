"""Build the course as a static site. This needs the browser extra, npm (which has Pyodide) and a network."""

import argparse
import gzip
import importlib.util
import shutil
import sys
from pathlib import Path

from scripts.site import OUTPUT, is_built


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.site", description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=OUTPUT, help="the folder to build in")
    output = parser.parse_args().output.resolve()
    if output.exists() and not is_built(output) and (output.is_file() or any(output.iterdir())):
        sys.exit(f"{output} holds other files. Name an empty folder, or one that holds an earlier build.")
    if not importlib.util.find_spec("jupyterlite_pyodide_kernel"):
        sys.exit("The site needs the browser extra: .venv/bin/pip install -e '.[browser]'")
    if not shutil.which("npm"):
        sys.exit("npm is not on PATH. It comes with Node.js.")
    from scripts.site.build import build

    files = build(output)
    size = sum(file.stat().st_size for file in files)
    compressed = sum(len(gzip.compress(file.read_bytes(), compresslevel=6)) for file in files)
    print(f"Built {output}: {size / 1e6:.1f} MB, or {compressed / 1e6:.1f} MB compressed.")
    print("Serve it with: python -m scripts.serve" + ("" if output == OUTPUT else f' "{output}"'))


if __name__ == "__main__":
    main()
