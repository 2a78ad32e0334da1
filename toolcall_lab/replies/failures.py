"""A server's failure as a short message: its own words, then the cure where that is known."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, clip, dump

# MiniMax reports these inside a 200; each is given the HTTP status that means the same.
_MINIMAX_STATUS = {1002: 429, 1004: 401, 1008: 402, 2013: 400, 2049: 401}
# A 404 in other words is about something else, such as a model that has been withdrawn.
_NO_SUCH_ADDRESS = r"^\W*$|^((404|page|file|resource)\W+)*not found|\b(url|path|route)\b|cannot post"


@dataclass(frozen=True)
class Failure:
    kind: Literal["status", "page", "shape", "empty", "timeout", "connection"]
    status: int = 0
    words: str = ""  # the server's or the network's; for a timeout, the seconds
    code: str = ""  # the provider's code for the error, or the class of the network's

    def describe(self, host: str) -> str:
        lines = {
            "status": _("{host} said ({status}): {words}"),
            "page": _("{host} sent a web page and not a model's reply ({status}): {words}"),
            "shape": _("{host} did not send the kind of reply asked for: {words}"),
            "empty": _("{host} sent an empty stream."),
            "timeout": _("{host} did not answer within {words} s."),
            "connection": _("The connection to {host} failed: {words}"),
        }
        return lines[self.kind].format(host=host, status=self.status, words=clip(self.words, 400))


def error_inside(body: Any) -> int | None:
    """The status that a 200 should have had, if it carries an error."""
    body = as_dict(body[0] if isinstance(body, list) and body else body)
    if code := as_dict(body.get("base_resp")).get("status_code"):
        return _MINIMAX_STATUS.get(code, 500) if isinstance(code, int) else 500
    choices = body.get("choices")
    first = as_dict(choices[0]) if isinstance(choices, list) and choices else {}
    if error := body.get("error") or first.get("error"):
        code = as_dict(error).get("code")
        return code if isinstance(code, int) and 400 <= code < 600 else 500
    return None


def details_of(body: Any) -> Json:
    """The error object in a body of any shape, with the provider's own words under "message"."""
    body = body[0] if isinstance(body, list) and body else body
    if not isinstance(body, dict):
        return {"message": str(body)}
    if as_dict(body.get("base_resp")).get("status_code"):
        return {"message": str(body["base_resp"].get("status_msg")), "code": body["base_resp"]["status_code"]}
    for inner in ("error", "choices"):
        if body.get(inner):
            return details_of(body[inner])
    return {**body, "message": str(body.get("message") or body.get("detail") or dump(body))}


def title_of(page: str) -> str:
    title = re.search(r"<title[^>]{0,100}>([^<]*)", page[:20_000], re.IGNORECASE)
    return clip(title[1] if title else page)


def advise(failure: Failure) -> str:
    """The cure, for a provider that is named in .env. It is "" where any advice would be a guess."""
    if failure.kind == "timeout":
        return _("Try again, or raise TOOLCALL_TIMEOUT.")
    if failure.kind == "empty":
        return _("Try again.")
    if failure.kind == "connection":
        if failure.code in ("ConnectError", "ConnectTimeout", "ProxyError"):
            return _("Check that the server is running, and check OPENAI_BASE_URL, your network and any proxy.")
        return ""
    if failure.kind == "shape":
        return _("Check OPENAI_BASE_URL.") if failure.code != "stream" else _("Leave stream=True out.")
    if failure.kind == "page":
        if failure.status < 400 or failure.status == 511:
            return _("If the Wi-Fi wants you to sign in, do so in a browser. If not, check OPENAI_BASE_URL.")
        return _by_status(failure.status)
    words = f"{failure.words[:2000]} {failure.code[:100]}"
    for pattern, cure in _cures():
        if re.search(pattern, words, re.IGNORECASE):
            return cure
    if failure.status == 404 and not re.search(_NO_SUCH_ADDRESS, words, re.IGNORECASE):
        return ""
    return _by_status(failure.status)


def _cures() -> list[tuple[str, str]]:
    """Words that providers really use, each with its cure. The first that is found wins."""
    return [
        (
            r"insufficient.(quota|balance|credit)|balance is (insufficient|too low)|arrear|余额不足|欠费",
            _by_status(402),
        ),
        (r"(incorrect|valid).api.?key|\bapi.?key.{0,15}(not valid|invalid|expired)", _by_status(401)),
        (
            r"function tools with reasoning_effort are not supported",
            _(
                'Set TOOLCALL_EXTRA_BODY={"reasoning_effort": "none"} in .env. If the model refuses that too, '
                "it takes tools only through the Responses API: choose another OPENAI_MODEL."
            ),
        ),
        (
            r"reasoning_effort' does not support 'none'",
            _(
                "Take reasoning_effort out of TOOLCALL_EXTRA_BODY, or out of the request. If the model then refuses "
                "tools, it takes them only through the Responses API: choose another OPENAI_MODEL."
            ),
        ),
        (
            r"thinking mode does not support this tool_choice",
            _without_thinking('{"thinking": {"type": "disabled"}}'),
        ),
        (r"tool_choice .{0,60} in thinking mode", _without_thinking('{"enable_thinking": false}')),
        (
            r"tool_choice .{0,20} incompatible with thinking|does not support this tool_choice",
            _("Leave tool_choice out: this model cannot be made to call a tool while it thinks."),
        ),
        (
            r"enable_thinking must be set to false",
            _("Set TOOLCALL_EXTRA_BODY={fields} in .env.").format(fields='{"enable_thinking": false}'),
        ),
        (
            r"(reasoning_content|thought_signature).{0,60}(passed back|missing)|missing a .?thought_signature",
            _("Append the assistant's message as it came: messages.append(response.choices[0].message)"),
        ),
        (
            r"'max_tokens' is not supported.{0,60}max_completion_tokens",
            _("Write max_completion_tokens in place of max_tokens."),
        ),
        (r"requires --jinja", _("Start llama-server again, with --jinja.")),
        (
            r"requires --(enable-auto-tool-choice|tool-call-parser)",
            _("Start vLLM again, with --enable-auto-tool-choice and the --tool-call-parser for its model."),
        ),
        (
            r"does not support tools\b|no endpoints found that support tool use|function call(ing)? is not supported",
            _("This model takes no tools. Choose an OPENAI_MODEL that does."),
        ),
        (r"supported api model names are", _("Set OPENAI_MODEL to one of those names.")),
        (
            r"^model ['\"]\S+ not found",
            _("Check the spelling of OPENAI_MODEL. With Ollama, fetch the model first, with ollama pull."),
        ),
        (
            r"model(\s+\S+)?\s+(does )?not exist|model_not_found|model_decommissioned|DeploymentNotFound|模型不存在"
            r"|(unknown|invalid|no such|not a valid|not found the) model\b|models/\S+ is not found",
            _("Check OPENAI_MODEL against the provider's list of models."),
        ),
        (
            r"context_length_exceeded|maximum context length|exceeds the available context size",
            _("The request is too long for this model. Send fewer or shorter messages, or ask for fewer tokens."),
        ),
        (
            r"unsupported_country|location is not supported",
            _("This provider does not serve the place where you are. Choose another provider in .env."),
        ),
        # A limit by the day, or a quota that may be one, is not cured by waiting a minute.
        (r"per.day|daily|quota|usage limit|request too large", ""),
    ]


def _without_thinking(fields: str) -> str:
    return _("Leave tool_choice out, or turn thinking off: set TOOLCALL_EXTRA_BODY={fields} in .env.").format(
        fields=fields
    )


def _by_status(status: int) -> str:
    if status == 401:
        return _("Check that OPENAI_API_KEY is whole, and is a key for the provider at OPENAI_BASE_URL.")
    if status == 402:
        return _("The account has no credit. Top it up, or set TOOLCALL_MODE=replay.")
    if status in (404, 405):
        return _("Check OPENAI_BASE_URL: most end in /v1. This server may also lack the API that you called.")
    if status == 429:
        return _("That is a rate limit. Wait a minute, then try again.")
    if status in (502, 503, 504, 529):
        return _("The trouble is at the provider. Try again shortly, or set TOOLCALL_MODE=replay.")
    return ""
