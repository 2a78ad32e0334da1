"""Make slides from the core notebooks: one HTML file for each language, which opens with no network."""

import argparse
import copy
import re
from pathlib import Path
from typing import Any

from nbconvert import HTMLExporter
from nbformat import v4
from pygments.formatters import HtmlFormatter

from scripts import lessons
from toolcall_lab.language import language_of

TEMPLATE = Path(__file__).with_name("slides.html.j2")
_MOST_LINES = 22  # of code and output together; past that, the output gets a slide of its own
_PREDICTION = re.compile(r"\*\*(Predict|猜一猜)")
_NEXT_LESSON = re.compile(r"\n\n(Next: |下一课：).*")


def slides_of(notebook: lessons.Notebook) -> list[list[Any]]:
    """A slide opens at each heading, and before a second piece of code."""
    slides: list[list[Any]] = []
    for cell in copy.deepcopy(notebook.cells):
        tags = cell.metadata.get("tags", [])
        if cell.cell_type == "markdown":
            cell.source = _NEXT_LESSON.sub("", cell.source)
            if "solution" in tags:
                cell.source = cell.source.replace("<details>", "<details open>")
            if cell.source.startswith("#") or "solution" in tags:
                slides.append([])
            slides[-1].append(cell)
            continue
        if "exercise" in tags:
            cell.outputs = []
        slide = slides[-1]
        above = slide[-1]
        after_prose = above.cell_type == "markdown"
        if any(earlier.cell_type == "code" for earlier in slide) or above.source.startswith("# "):
            # The prose just above moves with the code that it introduces, unless it is all that its slide has.
            slides.append([slide.pop()] if after_prose and len(slide) > 1 else [])
        slides[-1].append(cell)
        if cell.outputs and (_lines(cell) > _MOST_LINES or (after_prose and _PREDICTION.search(above.source))):
            slides.append([v4.new_code_cell(outputs=cell.outputs)])
            cell.outputs = []
    return slides


def _lines(cell: Any) -> int:
    texts = [cell.source, *(output.get("text") or output.data["text/plain"] for output in cell.outputs)]
    return sum(len(text.splitlines()) for text in texts)


def build(language: str) -> str:
    deck = v4.new_notebook()
    for path in lessons.lesson_paths():
        if lessons.is_core(path) and language_of(path) == language:
            for slide in slides_of(lessons.read(path)):
                slide[0].metadata.opens_slide = slide[-1].metadata.closes_slide = True
                deck.cells += slide
    exporter = HTMLExporter(template_name="basic", template_file=str(TEMPLATE))
    colours = "\n".join(HtmlFormatter().get_token_style_defs(".highlight"))
    return exporter.from_notebook_node(deck, {"language": language, "pygments_css": colours})[0]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.slides", description=__doc__)
    parser.add_argument("output", nargs="?", type=Path, default=lessons.ROOT / "build/slides")
    output = parser.parse_args().output
    output.mkdir(parents=True, exist_ok=True)
    for language in ("en", "zh"):
        (output / f"{language}.html").write_text(build(language), encoding="utf-8")
        print(output / f"{language}.html")


if __name__ == "__main__":
    main()
