"""A provider's failure as a short message: its own words, then the next step."""

import re
from typing import Any

from toolcall_lab.language import _
from toolcall_lab.wire import Json, as_dict, clip, dump

# MiniMax reports these inside a 200; each is given the HTTP status that means the same.
_MINIMAX_STATUS = {1002: 429, 1004: 401, 1008: 402, 2013: 400, 2049: 401}


def error_inside(body: Any) -> int | None:
    """The status that a 200 should have had, if it carries an error."""
    body = as_dict(body[0] if isinstance(body, list) and body else body)
    if code := as_dict(body.get("base_resp")).get("status_code"):
        return _MINIMAX_STATUS.get(code, 502) if isinstance(code, int) else 502
    choices = body.get("choices")
    first = as_dict(choices[0]) if isinstance(choices, list) and choices else {}
    if error := body.get("error") or first.get("error"):
        code = as_dict(error).get("code")
        return code if isinstance(code, int) and 400 <= code < 600 else 502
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


def explain_status(host: str, status: int, details: Json) -> str:
    said = _("{host} said ({status}): {words}").format(host=host, status=status, words=clip(details["message"], 300))
    return said + "\n" + _next_step(status, f"{details['message']} {details.get('code')}"[:2000].lower())


def explain_page(host: str, status: int, page: str) -> str:
    """A web page or a redirect came where a reply was due."""
    title = re.search(r"<title[^>]{0,100}>([^<]*)", page[:20_000], re.IGNORECASE)
    said = _("{host} sent a web page and not a model's reply ({status}): {words}").format(
        host=host, status=status, words=clip(title[1] if title else page)
    )
    if status in (404, 405, 500, 502, 503, 504):
        return said + "\n" + _next_step(status, "")
    return said + "\n" + _("If the Wi-Fi wants you to sign in, do so in a browser. If not, check OPENAI_BASE_URL.")


def _next_step(status: int, words: str) -> str:
    if status == 402 or re.search(
        "insufficient.(quota|balance|credit)|balance is insufficient|arrear|余额|欠费", words
    ):
        return _("The account has no credit. Top it up, or set TOOLCALL_MODE=replay.")
    if status == 429:
        return _("That is a rate limit. Wait a minute, then try again.")
    if status == 401 or re.search("api.?key", words):
        return _("Check that OPENAI_API_KEY is whole, and is a key for the provider at OPENAI_BASE_URL.")
    if re.search(r"(support|enable)\w*.{0,20}(tool|function)|(tool|function).{0,60}(support|enable|--jinja)", words):
        return _(
            "This model or server does not take tools as sent. Choose an OPENAI_MODEL that does; "
            "llama-server needs --jinja, and vLLM --enable-auto-tool-choice."
        )
    if re.search("model.{0,120}(not.found|not.exist)|(unknown|invalid|no such).model|模型不存在", words):
        return _("Check OPENAI_MODEL against the provider's list of models. With Ollama, pull the model first.")
    if status == 403:
        return _("Check that OPENAI_API_KEY may use this model, from where you are.")
    if status in (404, 405):
        return _("Check OPENAI_BASE_URL: most end in /v1. This server may also lack the API that you called.")
    if status >= 500:
        return _("The trouble is at the provider. Try again shortly, or set TOOLCALL_MODE=replay.")
    return _("Change what it names in the request. A field that it always needs goes in TOOLCALL_EXTRA_BODY.")
