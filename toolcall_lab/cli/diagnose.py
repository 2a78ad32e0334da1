"""The problems in a request that was saved as JSON."""

import json
import sys
from contextlib import nullcontext
from typing import Any

from toolcall_lab.diagnosis import diagnose
from toolcall_lab.errors import CourseError
from toolcall_lab.language import _
from toolcall_lab.wire import as_dict, clip

MAX_BYTES = 40_000_000  # the largest request that the client sends, saved as UTF-16


def diagnose_file(name: str) -> int:
    """Print the problems. The exit code is 1 if one blocks, and 2 if the file holds no request."""
    try:
        request = _request_in(_read(name))
    except CourseError as error:
        source = _("standard input") if name == "-" else clip(name, 200)
        print(f"{source}: {error}", file=sys.stderr)
        return 2
    problems = diagnose(request)
    for problem in problems:
        print(_("Error:") if problem.blocks else _("Advice:"), problem)
    if not problems:
        print(_("No problem was found."))
    return int(any(problem.blocks for problem in problems))


def _read(name: str) -> Any:
    try:
        with nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise CourseError(_("It cannot be read: {reason}").format(reason=error.strerror)) from None
    if len(data) > MAX_BYTES:
        raise CourseError(_("It is over 40 MB, which is too large for one request."))
    try:
        return json.loads(data)  # given bytes, it reads UTF-8 and UTF-16, with or without a BOM
    except json.JSONDecodeError as error:
        raise CourseError(_not_json(error)) from None
    except UnicodeDecodeError:
        raise CourseError(_("It is not text in UTF-8 or UTF-16. Save it again in UTF-8.")) from None
    except (RecursionError, ValueError):
        raise CourseError(_("It is nested too deeply, or holds too long a number, to be a request.")) from None


def _not_json(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    if not error.doc.strip():
        return _("It is empty.")
    if not rest.strip() or error.msg.startswith("Unterminated"):
        return _("The JSON stops before its end. Was all of it copied?")
    if rest.startswith(("'", "True", "False", "None")):
        text = _("Line {line}, column {column} is Python, not JSON: {found}\nSave the request with json.dumps.")
    elif error.msg == "Extra data":
        text = _("More follows the JSON, at line {line}, column {column}: {found}\nKeep one request, and nothing else.")
    else:
        text = _("It is not JSON at line {line}, column {column}: {found}\nThe parser says: {reason}.")
    found = clip(rest, 40) if rest[0].isprintable() else f"U+{ord(rest[0]):04X}"
    return text.format(line=error.lineno, column=error.colno, found=found, reason=error.msg)


def _request_in(value: Any) -> Any:
    """A log may keep the request beside its URL and headers, or keep only the messages."""
    if isinstance(value, list) and any("role" in as_dict(item) for item in value):
        has_items = any(as_dict(item).get("type") in ("function_call", "function_call_output") for item in value)
        return {"input" if has_items else "messages": value}
    fields = as_dict(value)
    for request in (fields, *(as_dict(fields.get(key)) for key in ("request", "body", "json_data"))):
        if request.keys() & {"messages", "input", "tools", "previous_response_id"}:
            return request
    raise CourseError(_("It holds no request. A request is a JSON object with messages, or with input."))
