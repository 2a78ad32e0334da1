"""Checks for the answers that are data: a tool's schema, and a request."""

from typing import Any

from toolcall_lab.check import samples
from toolcall_lab.check.hints import Hint, require
from toolcall_lab.diagnosis import diagnose
from toolcall_lab.language import _
from toolcall_lab.wire import Json


def require_tools(tools: Any) -> None:
    require(tools, _("No tools are offered, so the model never hears of your function. Send TOOLS as the tools."))
    _require_valid({"tools": tools})


def _require_valid(request: Json) -> None:
    for problem in diagnose({"model": "any", "messages": [samples.user("Hello!")], **request}):
        raise Hint(str(problem))
