"""The slides: how lessons are cut, and (with pytest -m browser) how the deck behaves in Chromium."""

import functools
import re

import pytest
from nbformat import v4

from scripts import slides
from tests.chromium import page  # noqa: F401

deck = functools.cache(slides.build)
both_languages = pytest.mark.parametrize("language", ["en", "zh"])


def cut(*cells):
    """The slides of a lesson with these cells. A string is a cell of prose."""
    cells = [v4.new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in ("# A lesson", *cells)]
    return slides.slides_of(v4.new_notebook(cells=cells))


def code(source, printed=None, **metadata):
    outputs = [v4.new_output("stream", text=printed)] if printed else []
    return v4.new_code_cell(source, outputs=outputs, metadata=metadata)


def text_of(slide):
    return re.sub("<.*?>", "", "".join(piece.content for piece in slide.pieces))


def test_what_only_works_the_notebook_is_left_out():
    (slide,) = cut(
        code("set_up()"),
        "## Kept\n\n> Press a key.\n\nNext: [more](more.ipynb)",
        code("again()", slideshow={"slide_type": "skip"}),
    )
    assert re.findall("[A-Za-z_]+", text_of(slide)) == ["Kept"]


def test_an_exercise_keeps_its_task_and_its_solution_however_long():
    solution = v4.new_markdown_cell("<details>\n\n```python\n" + "solved()\n" * 40 + "```\n\n</details>")
    _, exercise, _ = cut(
        "## Before", "## Task\n\nDo it.", code("...", "Not yet", tags=["exercise"]), solution, "## After"
    )
    assert all(words in text_of(exercise) for words in ("Do it.", "...", "solved()"))
    assert "Not yet" not in text_of(exercise)


def test_only_the_output_after_a_prediction_waits():
    (slide,) = cut("## Guess", code("a", "shown"), "**Predict:** what?", code("b", "hidden"), code("c", "later"))
    assert [piece.content for piece in slide.pieces if piece.waits] == ["hidden"]


def test_long_code_is_cut_between_its_parts_and_none_is_lost():
    parts = [f"{name}\n" * 20 + name for name in ("first", "second")]
    cuts = cut("## Long", code("\n\n\n".join(parts)))
    assert [(text_of(slide).count("first"), text_of(slide).count("second")) for slide in cuts] == [(21, 0), (0, 21)]


def test_what_a_model_wrote_stays_text(monkeypatch):
    written = cut("## Reply", code("x", "<script>alert(1)</script>"))
    monkeypatch.setattr(slides, "slides_of", lambda _: written)
    assert "&lt;script&gt;alert(1)" in slides.build("en")


@both_languages
def test_the_deck_suits_45_minutes_and_has_no_recap_or_keystroke(language):
    assert 30 < deck(language).count("<section") <= 45
    assert not re.search(r"So far|前情提要|Shift\+Enter|Run All|Try it|试一试", deck(language))


@both_languages
def test_every_link_leads_to_the_first_slide_of_its_lesson(language):
    lesson_of = [None, *re.findall('<section(?: data-lesson="(.*?)")?>', deck(language))]
    links = re.findall('<a href="(.*?)">(.*?)</a>', deck(language))
    assert links
    assert [target for target, _ in links] == [f"#{lesson_of.index(words)}" for _, words in links]


def test_a_link_in_the_prose_leads_to_a_slide_or_is_plain_words(monkeypatch):
    prose = "## See\n\n[one](01_declare_the_schema.ipynb) [two](further/other.ipynb) [three](https://example.org)"
    cuts = iter([cut(prose) for _ in slides.lessons.lesson_paths()])
    monkeypatch.setattr(slides, "slides_of", lambda _: next(cuts))
    assert '<a href="#3">one</a> two <a href="https://example.org">three</a>' in slides.build("en")


# The size on screen of the smallest text, how far down the slide reaches, and what is still hidden.
MEASURE = """() => {
  const content = document.querySelector(".current .content");
  const sizes = [...content.querySelectorAll("pre, p")].filter((text) => text.checkVisibility())
    .map((text) => parseFloat(getComputedStyle(text).fontSize) * text.currentCSSZoom);
  return {
    number: parseInt(location.hash.slice(1)) || 1,
    smallest: Math.min(99, ...sizes),
    fits: content.getBoundingClientRect().bottom <= 720 && content.scrollWidth <= content.clientWidth + 1,
    hidden: content.querySelectorAll(":is(details, .waits):not([open])").length,
  };
}"""


def opened(page, tmp_path, language):  # noqa: F811
    file = tmp_path / "deck.html"
    file.write_text(deck(language), encoding="utf-8")
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(file.as_uri())
    return page.locator("section").count()


@pytest.mark.browser
@both_languages
def test_a_clicker_shows_every_answer_and_every_slide_is_legible(page, tmp_path, language):  # noqa: F811
    count = opened(page, tmp_path, language)
    for number in range(1, count + 1):
        for hidden in range(page.evaluate(MEASURE)["hidden"], -1, -1):
            seen = page.evaluate(MEASURE)
            assert (seen["number"], seen["hidden"], seen["fits"]) == (number, hidden, True)
            assert seen["smallest"] >= 17, number
            page.keyboard.press("PageDown")
    assert page.evaluate(MEASURE)["number"] == count


@pytest.mark.browser
def test_an_answer_comes_with_one_press_and_goes_with_one_back(page, tmp_path):  # noqa: F811
    opened(page, tmp_path, "en")
    page.get_by_role("link", name="00 ·").click()
    page.get_by_role("heading", name="Ask without a tool").wait_for()
    answer = page.get_by_text("Its training ended")
    seen = [answer.is_visible()]
    for key in ("ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
        seen.append(answer.is_visible())
    assert seen == [False, True, False]
