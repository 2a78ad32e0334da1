"""Generate the Chinese notebooks from the English ones, and compile the package's message catalogue.

New English text is added to the .po files untranslated, and nothing is generated until it is translated.
A lesson has a Chinese edition if it has a catalogue in scripts/translations. Naming a notebook starts one.
"""

import argparse
import ast
import copy
import io
import re
import sys
import tokenize
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path

from babel.messages import Catalog, mofile, pofile

from scripts import lessons
from scripts.lessons import ROOT, Notebook

TRANSLATIONS = ROOT / "scripts/translations"
MESSAGES_PO = ROOT / "toolcall_lab/locale/zh/LC_MESSAGES/toolcall_lab.po"
MESSAGES_MO = MESSAGES_PO.with_suffix(".mo")

Translate = Callable[[str], str]

# In code, a string is language if it has two words or a capitalised one. "location" is not.
_IS_LANGUAGE = re.compile(r"[a-zA-Z]{2} [a-zA-Z0-9{]|\b[A-Z][a-z]")
_IN_CHINESE = 'import toolcall_lab\n\ntoolcall_lab.use_language("zh")  # 提示和示例数据都用中文\n\n'
_BLOCKS = re.compile(r"(^```.*?^```$|\n\n)", re.DOTALL | re.MULTILINE)


def translated_paths() -> list[Path]:
    return [path for path in lessons.lesson_paths() if catalogue_path(path).exists()]


def catalogue_path(english: Path) -> Path:
    return TRANSLATIONS / f"{lessons.name_of(english)}.po"


def chinese_path(english: Path) -> Path:
    return ROOT / "notebooks/zh" / english.relative_to(ROOT / "notebooks")


def translate_notebook(english: Notebook, translate: Translate) -> Notebook:
    """The notebook with its prose, strings and comments replaced, and with no outputs."""
    notebook = copy.deepcopy(english)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.update(source=translate_code(cell.source, translate), outputs=[], execution_count=None)
        else:
            cell.source = "".join(_translate_block(block, translate) for block in _BLOCKS.split(cell.source))
    for first in lessons.code_cells(notebook)[:1]:
        first.source = _IN_CHINESE + first.source
    return notebook


def _translate_block(block: str, translate: Translate) -> str:
    if block.startswith("```python"):
        return lessons.PYTHON_BLOCK.sub(lambda code: translate_code(code[0], translate), block)
    return block if block.strip() in ("", "</details>") else translate(block)


def translate_code(source: str, translate: Translate) -> str:
    texts = [
        token.string
        for token in tokenize.generate_tokens(io.StringIO(source).readline)
        if token.type == tokenize.COMMENT
    ]
    pending: list[ast.AST] = [ast.parse(source)]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            texts.append(ast.get_source_segment(source, node) or "")
        else:
            pending += ast.iter_child_nodes(node)
    wanted = sorted({text for text in texts if _IS_LANGUAGE.search(text)}, key=len, reverse=True)
    return re.sub("|".join(map(re.escape, wanted)), lambda found: translate(found[0]), source) if wanted else source


def lesson_texts(english: Path) -> list[str]:
    texts = []

    def collect(text: str) -> str:
        texts.append(text)
        return text

    translate_notebook(lessons.read(english), collect)
    return list(dict.fromkeys(texts))


def message_texts() -> list[str]:
    files = [ROOT / "weather_tool.py", *sorted((ROOT / "toolcall_lab").rglob("*.py"))]
    return list(dict.fromkeys(text for file in files for text in _marked_in(ast.parse(file.read_bytes()))))


def _marked_in(node: ast.AST) -> Iterator[str]:
    """Each _("text"), in order. Babel's own extractor misses those inside f-strings."""
    match node:
        case ast.Call(func=ast.Name(id="_"), args=[ast.Constant(value=str(text))]):
            yield text
    for child in ast.iter_child_nodes(node):
        yield from _marked_in(child)


def read_catalogue(path: Path) -> dict[str, str]:
    with path.open("rb") as file:
        return {
            str(message.id): str(message.string)
            for message in pofile.read_po(file)
            if message.id and message.string and not message.fuzzy
        }


def update_catalogue(path: Path, texts: Iterable[str], known: Mapping[str, str]) -> list[str]:
    """Bring a .po file into step with the English, and list what is left to translate."""
    template = Catalog()
    for text in texts:
        template.add(text)
    catalogue = pofile.read_po(io.BytesIO(path.read_bytes() if path.exists() else b""), locale="zh")
    catalogue.update(template, update_creation_date=False)  # a changed text keeps its old translation, as fuzzy
    for message in catalogue:
        message.flags -= {"python-format", "python-brace-format"}
        if message.id in known and (message.fuzzy or not message.string):
            message.string, message.flags = known[str(message.id)], set()
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True, omit_header=path != MESSAGES_PO)
    waiting = (str(message.id) for message in catalogue if message.id and (message.fuzzy or not message.string))
    return [f"{path.relative_to(ROOT).as_posix()}: {text[:80]}" for text in waiting]


def compile_messages() -> None:
    with MESSAGES_PO.open("rb") as source, MESSAGES_MO.open("wb") as compiled:
        mofile.write_mo(compiled, pofile.read_po(source))


def generate(english: Path) -> None:
    """Write the Chinese notebook. A cell whose code is as before keeps its stored output."""
    notebook = translate_notebook(lessons.read(english), read_catalogue(catalogue_path(english)).__getitem__)
    target = chinese_path(english)
    earlier = {cell.source: cell for cell in lessons.code_cells(lessons.read(target))} if target.exists() else {}
    for cell in lessons.code_cells(notebook):
        if cell.source in earlier:
            cell.update({name: earlier[cell.source][name] for name in ("outputs", "execution_count")})
    lessons.write(notebook, target)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m scripts.translate", description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, metavar="NOTEBOOK", help="only these English lessons")
    named = lessons.chosen(parser.parse_args().notebooks)
    if any(lessons.name_of(path).startswith("zh/") for path in named):
        sys.exit("Name the English notebook: the Chinese one is generated from it.")
    # Lessons share headings and code, which need translating only once.
    known = {text: chinese for path in TRANSLATIONS.rglob("*.po") for text, chinese in read_catalogue(path).items()}
    waiting = [] if named else update_catalogue(MESSAGES_PO, message_texts(), {})
    paths = named or translated_paths()
    for path in paths:
        waiting += update_catalogue(catalogue_path(path), lesson_texts(path), known)
    if waiting:
        sys.exit("\n".join([*waiting, "\nTranslate these empty or fuzzy entries, and run this again."]))
    if not named:
        compile_messages()
    for path in paths:
        generate(path)
    print("Generated. If any code changed, run python -m scripts.record with --outputs or --missing.")


if __name__ == "__main__":
    main()
