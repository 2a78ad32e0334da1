"""show(): a conversation drawn for a notebook, with a plain-text form for a terminal.

An untrusted notebook keeps only literal inline styles. Text takes the theme's own colour,
and always stands escaped inside <pre>, where neither HTML nor MathJax touches it.
"""

import html
import re
import sys
from dataclasses import dataclass
from typing import Any

from toolcall_lab.errors import CourseError
from toolcall_lab.language import _
from toolcall_lab.wire import (
    Json,
    as_dict,
    as_list,
    calls_of,
    dump,
    function_of,
    messages_of,
    plain,
    printable,
    split_thinking,
    text_of,
)

_COLOURS = {"user": "#2f81f7", "assistant": "#a371f7", "tool": "#2ea043"}
_ID_COLOURS = ("#ffe066", "#99e9f2", "#ffc9de", "#c0eb75")
_TEXT = (
    "margin:0;padding:0;border:0;background-color:transparent;color:inherit;"
    "white-space:pre-wrap;word-wrap:break-word;word-break:normal;font-size:15px;line-height:1.4"
)


def show(*conversations: Any) -> None:
    """Draw messages, a message, a request or a response. Several are drawn side by side, with what is new marked."""
    drawing = Drawing([_messages(conversation) for conversation in conversations])
    if in_notebook():
        from IPython.display import display

        display(drawing)
    else:
        print(drawing)


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return bool(ipython and hasattr(ipython.get_ipython(), "kernel"))


def _messages(conversation: Any) -> list[Json]:
    fields = as_dict(conversation)
    if "choices" in fields:
        return [as_dict(as_dict(choice).get("message")) for choice in as_list(fields["choices"])]
    if isinstance(fields.get("output"), list) and fields.get("type") is None:
        return _messages(fields["output"]) or [{"role": "assistant"}]
    if "messages" in fields or "input" in fields:
        return messages_of(fields)
    items = [fields] if fields else plain(conversation)
    if not isinstance(items, list):
        raise CourseError(_("show() takes a list of messages, one message, a request or a response."))
    # What is no message is drawn as it is, since a learner may be looking for just that mistake.
    return messages_of(
        {"input": [m if as_dict(m).keys() & {"role", "type"} else {"content": m} for m in map(plain, items)]}
    )


@dataclass
class _Line:
    text: str
    label: str = ""
    call_id: str | None = None
    thinking: bool = False


def _lines(message: Json) -> list[_Line]:
    lines = []
    if message.get("role") == "tool":
        lines.append(_Line("", "tool_call_id", str(message.get("tool_call_id"))))
    thinking, text = "", text_of(message.get("content") or message.get("refusal"))
    if message.get("role") == "assistant":
        thinking, text = split_thinking(text)
        thinking = thinking or text_of(message.get("reasoning_content") or message.get("reasoning"))
    if thinking.strip():
        lines.append(_Line(thinking, _("thinking"), thinking=True))
    if text:
        lines.append(_Line(text))
    parts = [as_dict(part) for part in as_list(message.get("content"))]
    lines += [_Line(f"[{part.get('type')}]") for part in parts if part and "text" not in part]
    for call in calls_of(message):
        function = function_of(call)
        arguments = function.get("arguments")
        written = f"{function.get('name')}({arguments if isinstance(arguments, str) else dump(arguments)})"
        lines += [_Line("", "id", str(call.get("id"))), _Line(written)]
    return lines or [_Line(_("(empty)"))]


class Drawing:
    def __init__(self, conversations: list[list[Json]]) -> None:
        # A message is new unless the conversation to its left has it in the same place.
        self._columns = [
            [
                (str(message.get("role", "?")), left[place : place + 1] != [message], _lines(message))
                for place, message in enumerate(messages)
            ]
            for left, messages in zip(conversations[:1] + conversations, conversations, strict=False)
        ]

    def __repr__(self) -> str:
        out = []
        for number, column in enumerate(self._columns, 1):
            if len(self._columns) > 1:
                out.append(f"== {_title(number)} ==")
            for role, is_new, lines in column:
                out.append(_heading(role, is_new))
                for line in lines:
                    text = f"{line.label}: {line.call_id or line.text}" if line.label else line.text
                    out.append(re.sub("(?m)^", "  | " if line.thinking else "  ", text))
        return printable("\n".join(out))

    def _repr_html_(self) -> str:
        id_colours: dict[str, str] = {}
        columns = ["".join(_card(*card, id_colours) for card in column) for column in self._columns]
        if len(columns) == 1:
            return f"<div>{columns[0]}</div>"
        cell = "text-align:left;vertical-align:top;padding:0 8px 0 0;max-width:none;font-size:15px"
        cells = "".join(
            f'<td style="{cell}"><b>{_title(number)}</b>{column}</td>' for number, column in enumerate(columns, 1)
        )
        row = f'<tr style="background-color:transparent">{cells}</tr>'
        return f'<table style="width:100%;table-layout:fixed;margin:0">{row}</table>'


def _title(number: int) -> str:
    return _("Request {number}").format(number=number)


def _heading(role: str, is_new: bool) -> str:
    return role + (" " + _("(new)") if is_new else "")


def _card(role: str, is_new: bool, lines: list[_Line], id_colours: dict[str, str]) -> str:
    style = f"margin:6px 0;padding:4px 10px;border-left:5px solid {_COLOURS.get(role, '#888888')}"
    tint = ";background-color:rgba(255,193,7,0.16)" if is_new else ""
    body = "".join(_line_html(line, id_colours) for line in lines)
    return f'<div style="{style}{tint}">{_pre(f"<b>{_escaped(_heading(role, is_new))}</b>")}{body}</div>'


def _line_html(line: _Line, id_colours: dict[str, str]) -> str:
    if line.call_id is not None:
        colour = id_colours.setdefault(line.call_id, _ID_COLOURS[len(id_colours) % len(_ID_COLOURS)])
        mark = f'<b style="background-color:{colour};color:#000000">{_escaped(line.call_id)}</b>'
        return _pre(f"{line.label}: {mark}")
    text = _pre(_escaped(line.text))
    return f"<details><summary>{line.label}</summary>{text}</details>" if line.thinking else text


def _pre(markup: str) -> str:
    # The span keeps a leading newline, which HTML drops straight after <pre>.
    return f'<pre style="{_TEXT}"><span>{markup}</span></pre>'


def _escaped(text: str) -> str:
    return html.escape(printable(text), quote=False)
