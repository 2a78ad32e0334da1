import gettext
import string

import pytest

from scripts import lessons, translate
from tests.wire import QUESTION, assistant, call, result
from toolcall_lab import diagnose
from toolcall_lab.language import language_of

CATALOGUE = translate.read_catalogue(translate.LESSONS_PO)


def sources(notebook):
    return [(cell.cell_type, cell.source, cell.metadata.get("tags")) for cell in notebook.cells]


@pytest.mark.parametrize("path", translate.english_paths(), ids=lambda path: path.name)
def test_the_chinese_notebook_is_the_english_one_translated(path):
    expected = translate.translate_notebook(lessons.read(path), CATALOGUE.__getitem__)
    assert sources(lessons.read(translate.chinese_path(path))) == sources(expected), "python -m scripts.translate"


@pytest.mark.parametrize(("old", "new"), [("cannot look", "can never look"), ("Shenzhen today", "Shenzhen now")])
def test_changed_english_has_no_translation(old, new):
    notebook = lessons.read(translate.english_paths()[0])
    for cell in notebook.cells:
        cell.source = cell.source.replace(old, new)
    with pytest.raises(KeyError, match=new):
        translate.translate_notebook(notebook, CATALOGUE.__getitem__)


def test_no_translation_is_left_over():
    assert CATALOGUE.keys() == set(translate.lesson_texts())


def test_every_message_is_translated_with_its_placeholders_and_compiled():
    def placeholders(text):
        return {field for _, field, _, _ in string.Formatter().parse(text) if field}

    messages = translate.read_catalogue(translate.MESSAGES_PO)
    assert messages.keys() == set(translate.message_texts())
    assert [english for english, chinese in messages.items() if placeholders(english) != placeholders(chinese)] == []
    with translate.MESSAGES_MO.open("rb") as file:
        compiled = gettext.GNUTranslations(file)
    assert {english: compiled.gettext(english) for english in messages} == messages


def test_a_mistake_is_explained_in_the_notebooks_language(monkeypatch):
    request = {"messages": [QUESTION, assistant(call()), result("chatcmpl-1")]}
    monkeypatch.chdir(lessons.ROOT / "notebooks/zh/further")
    assert "整个响应的 id" in diagnose(request)[0].message
    monkeypatch.chdir(lessons.ROOT / "notebooks")
    assert "id of the response" in diagnose(request)[0].message


def test_only_the_zh_folder_under_notebooks_is_chinese(tmp_path):
    assert language_of(tmp_path / "zh/notebooks/00.ipynb") == "en"
    assert language_of(tmp_path / "zh/notebooks/zh/further/01.ipynb") == "zh"
