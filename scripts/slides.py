"""Make slides from the core notebooks: one HTML file for each language, which opens with no network.

A cell whose Slide Type is Skip is left out, and so is a quotation, which says how to work the notebook.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jinja2 import Template
from nbconvert.filters.markdown_mistune import markdown2html_mistune
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from wcwidth import wcswidth

from scripts import lessons
from toolcall_lab.language import language_of

TEMPLATE = Path(__file__).with_name("slides.html.j2")
_PREDICTION = re.compile(r"\*\*(Predict|猜一猜)")
_NOT_FOR_SLIDES = re.compile(r"^(> |Next: |下一课：).*", re.MULTILINE)
_LINK_TO_A_FILE = re.compile(r'<a href="(?!https?:)([^"]*)">(.*?)</a>')

# Heights in pixels, estimated from the template's styles. The page then scales each slide to fit.
_ROOM = 690
_HEADING = 56
_PROSE_LINE, _PROSE_WIDTH = 31, 104
_CODE_LINE, _CODE_WIDTH = 23, 106
_MOST_LINES = 20  # of an output, before it is set in two columns


@dataclass
class Piece:
    """What is never cut: a cell's prose, a stretch of code, or an output."""

    kind: str
    content: str
    height: int
    waits: bool = False  # it answers a prediction, so it appears at the next key press


@dataclass
class Slide:
    lesson: str
    pieces: list[Piece] = field(default_factory=list)

    def has_room_for(self, pieces: list[Piece]) -> bool:
        return sum(piece.height for piece in self.pieces + pieces) <= _ROOM


def slides_of(notebook: lessons.Notebook) -> list[Slide]:
    """A slide for each section. A long section is continued, and a short one shares its slide with the next."""
    title, *cells = notebook.cells
    lesson = title.source.splitlines()[0].lstrip("# ").replace("`", "")
    slides: list[Slide] = []
    may_share = False
    for section in _sections(cells):
        heading, *pieces = _pieces(section)
        is_exercise = any(lessons.is_tagged(cell, "exercise") for cell in section)
        if is_exercise or not (may_share and slides[-1].has_room_for([heading, *pieces])):
            slides.append(Slide(lesson))
        slides[-1].pieces.append(heading)
        for piece in pieces:
            if not (is_exercise or slides[-1].has_room_for([piece])):
                slides.append(Slide(lesson, [heading]))
                piece.waits = False  # the new slide is its key press
            slides[-1].pieces.append(piece)
        # What follows a question would give its answer away, or draw the eye from it.
        may_share = not is_exercise and not any(_PREDICTION.search(cell.source) for cell in section)
    return slides


def _sections(cells: list[Any]) -> list[list[Any]]:
    sections: list[list[Any]] = []
    for cell in cells:
        if cell.metadata.get("slideshow", {}).get("slide_type") == "skip":
            continue
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            sections.append([])
        if sections:  # what stands before the first heading only sets the lesson up
            sections[-1].append(cell)
    return sections


def _pieces(section: list[Any]) -> Iterator[Piece]:
    heading, _, opening = section[0].source.partition("\n")
    yield Piece("prose", markdown2html_mistune(heading), _HEADING)
    predicting = False
    for cell in section:
        if cell.cell_type == "markdown":
            text = _NOT_FOR_SLIDES.sub("", opening if cell is section[0] else cell.source).strip()
            predicting = bool(_PREDICTION.search(text)) and "<details>" not in text
            if text:
                height = sum(_lines(paragraph, _PROSE_WIDTH) * _PROSE_LINE + 8 for paragraph in text.split("\n\n"))
                yield Piece("prose", markdown2html_mistune(text), height)
        elif lessons.is_tagged(cell, "exercise"):
            yield Piece("starter", _coloured(cell.source), 0)
        else:
            yield from _code(cell.source)
            for output in cell.outputs:
                yield _output(output, waits=predicting)
                predicting = False


def _code(source: str) -> Iterator[Piece]:
    """Code that is too long for one slide is cut where it has two blank lines."""
    fits = _HEADING + _lines(source, _CODE_WIDTH) * _CODE_LINE <= _ROOM
    for part in [source] if fits else source.split("\n\n\n"):
        yield Piece("code", _coloured(part), _lines(part, _CODE_WIDTH) * _CODE_LINE + 24)


def _output(output: Any, waits: bool) -> Piece:
    text = output.text if "text" in output else output.data["text/plain"]
    lines = _lines(text, _CODE_WIDTH)
    if drawing := output.get("data", {}).get("text/html"):
        return Piece("drawing", drawing, lines * _PROSE_LINE, waits)
    if lines > _MOST_LINES:
        return Piece("columns", text, (lines // 2 + 1) * _CODE_LINE, waits)
    return Piece("printed", text, lines * _CODE_LINE + 12, waits)


def _lines(text: str, width: int) -> int:
    return sum(wcswidth(line) // width + 1 for line in text.splitlines())


def _coloured(source: str) -> str:
    return str(highlight(source, PythonLexer(), HtmlFormatter()))


def build(language: str) -> str:
    slides: list[Slide] = []
    starts: dict[str, int] = {}
    for path in lessons.lesson_paths():
        if lessons.is_core(path) and language_of(path) == language:
            starts[path.name] = len(slides) + 2  # the contents are slide 1
            slides += slides_of(lessons.read(path))
    for piece in (piece for slide in slides for piece in slide.pieces if piece.kind == "prose"):
        # The deck is one file, so a link leads to that lesson's slides, or is only its words.
        piece.content = _LINK_TO_A_FILE.sub(
            lambda link: f'<a href="#{starts[link[1]]}">{link[2]}</a>' if link[1] in starts else link[2], piece.content
        )
    template: Template = Template(TEMPLATE.read_text(encoding="utf-8"), autoescape=True)
    return template.render(
        language=language,
        slides=slides,
        contents={number: slides[number - 2].lesson for number in starts.values()},
        colours="\n".join(HtmlFormatter().get_token_style_defs(".highlight")),
    )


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
