import gettext
import re
import string

import pytest

from scripts import lessons, translate
from tests.wire import QUESTION, assistant, call, result
from toolcall_lab import diagnose
from toolcall_lab.language import language_of
from toolcall_lab.settings.course import FIRST_LESSON


def sources(notebook):
    return [(cell.cell_type, cell.source, cell.metadata.get("tags")) for cell in notebook.cells]


def catalogue(path):
    return translate.read_catalogue(translate.catalogue_path(path))


@pytest.mark.parametrize("path", translate.translated_paths(), ids=lambda path: path.name)
def test_the_chinese_notebook_is_the_english_one_translated_with_nothing_left_over(path):
    assert catalogue(path).keys() == set(translate.lesson_texts(path)), "python -m scripts.translate"
    expected = translate.translate_notebook(lessons.read(path), catalogue(path).__getitem__)
    assert sources(lessons.read(translate.chinese_path(path))) == sources(expected), "python -m scripts.translate"


def test_every_lesson_that_the_readme_lists_is_translated_and_listed_in_chinese():
    def listed(name):
        text = (lessons.ROOT / name).read_text(encoding="utf-8")
        return {lessons.ROOT / link for link in re.findall(r"\((notebooks/\S+?\.ipynb)\)", text)}

    assert listed("README.md") and listed("README.md") <= set(translate.translated_paths())
    assert listed("README.zh.md") == set(map(translate.chinese_path, listed("README.md")))


@pytest.mark.parametrize(("old", "new"), [("will", "shall"), ("Shenzhen today", "Shenzhen now")])
def test_changed_english_has_no_translation(old, new):
    path = lessons.ROOT / "notebooks" / FIRST_LESSON
    notebook = lessons.read(path)
    for cell in notebook.cells:
        cell.source = cell.source.replace(old, new)
    with pytest.raises(KeyError, match=new):
        translate.translate_notebook(notebook, catalogue(path).__getitem__)


def test_a_chinese_notebook_is_chinese_in_any_folder(tmp_path):
    notebook = lessons.read(lessons.ROOT / "notebooks/zh/07_the_whole_exchange.ipynb")
    executed = lessons.execute(notebook, tmp_path)
    assert [*map(lessons.shown, lessons.code_cells(executed))] == [*map(lessons.shown, lessons.code_cells(notebook))]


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


@pytest.mark.parametrize(
    ("place", "language"),
    [
        ("zh/notebooks", "en"),
        ("zh/notebooks/zh/further", "zh"),
        ("notebooks/zh/course", "en"),
        ("notebooks/zh/course/notebooks/further", "en"),
        ("notebooks/zh/course/notebooks/zh", "zh"),
    ],
)
def test_only_the_nearest_courses_zh_folder_is_chinese(tmp_path, place, language):
    (tmp_path / "notebooks/zh/course/notebooks").mkdir(parents=True)
    assert language_of(tmp_path / place) == language
