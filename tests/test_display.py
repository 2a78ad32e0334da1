from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from tests.wire import QUESTION, assistant, call, reply, result
from toolcall_lab import show
from toolcall_lab.display import Drawing
from toolcall_lab.errors import CourseError


class Page(HTMLParser):
    def __init__(self, *conversations):
        super().__init__()
        self.tags, self.texts = set(), []
        self.html = Drawing(list(conversations))._repr_html_()
        self.feed(self.html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append(data)


@given(st.lists(st.sampled_from(["<script>", "</pre>", "&amp;", "20~25℃", "$x$", "![a](b)", "\n", '"']), min_size=1))
def test_text_from_a_model_stays_text(parts):
    text = "".join(parts)
    page = Page([assistant(call(text, text, text), content=text), result(text, text), {"role": text}])
    assert page.tags == {"div", "pre", "span", "b"}
    assert page.texts.count(text) == 5


@pytest.mark.parametrize(
    "message", [assistant(content="<think>Hm.</think>\nSunny."), assistant(content="Sunny.", reasoning_content="Hm.")]
)
def test_thinking_is_set_apart(message, capsys):
    assert "Hm.</span></pre></details>" in Page([message]).html
    show(message)
    assert capsys.readouterr().out == "assistant\n  | thinking: Hm.\n  Sunny.\n"


def test_side_by_side_marks_what_is_new_and_pairs_the_ids():
    page = Page([QUESTION], [QUESTION, assistant(call(), call("call_b")), result("call_b"), result()])
    assert [text for text in page.texts if "(new)" in text] == ["assistant (new)", "tool (new)", "tool (new)"]
    assert page.html.count('#ffe066;color:#000000">call_a') == page.html.count('#99e9f2;color:#000000">call_b') == 2


@pytest.mark.parametrize(
    "wrap", [lambda m: m, lambda m: [m], lambda m: {"messages": [m]}, lambda m: ChatCompletion.construct(**reply(m))]
)
def test_a_terminal_gets_plain_text_that_cannot_drive_it(wrap, capsys):
    show(wrap(assistant(content="\x1b[2J\rHi")))
    assert capsys.readouterr().out == "assistant\n  \\x1b[2J\\rHi\n"


def test_mistakes_are_drawn_and_a_bare_string_is_refused(capsys):
    show([result(content={"c": 28}), {"c": 28}, assistant()])
    assert (
        capsys.readouterr().out == 'tool\n  tool_call_id: call_a\n  {"c": 28}\n?\n  {"c": 28}\nassistant\n  (empty)\n'
    )
    with pytest.raises(CourseError, match="takes a list"):
        show("Hi")


@pytest.mark.parametrize("wrap", [lambda r: r, lambda r: r.to_dict(), lambda r: r.output])
def test_a_responses_reply_is_drawn(wrap, capsys):
    output = [
        {"type": "reasoning", "id": "rs_1", "summary": []},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Let me look."}]},
        {"type": "function_call", "call_id": "call_a", "name": "look", "arguments": "{}"},
    ]
    show(wrap(Response.construct(id="resp_1", object="response", output=output)))
    assert capsys.readouterr().out == "assistant\n  Let me look.\nassistant\n  id: call_a\n  look({})\n"
