"""Providers' errors, in the words that public reports quote, and the advice that follows each."""

import openai
import pytest

from tests.test_live import create, everything_shown
from tests.wire import KEY, reply


def error(message, **more):
    return {"error": {"message": message, **more}}


def minimax(code, message):
    return {"choices": None, "base_resp": {"status_code": code, "status_msg": message}}


def failure(live, body, status, **options):
    live.send(body, status)
    with pytest.raises(openai.APIError) as raised:
        create(**options)
    assert KEY not in everything_shown(raised.value)
    assert len(live.requests) == 1
    return raised.value


@pytest.mark.parametrize(
    ("body", "status", "kind", "words", "step"),
    [
        (error(f"Incorrect API key: {KEY}"), 401, openai.AuthenticationError, "Incorrect API key", "OPENAI_API_KEY"),
        (b'{"error": "bad sk-secret\\/0123456789"}', 401, openai.AuthenticationError, "bad [key", "OPENAI_API_KEY"),
        ("Invalid token", 401, openai.AuthenticationError, "Invalid token", "OPENAI_API_KEY"),
        ([error("API key not valid")], 400, openai.BadRequestError, "API key not valid", "OPENAI_API_KEY"),
        (error("Over quota", code="insufficient_quota"), 429, openai.RateLimitError, "Over quota", "no credit"),
        ({"code": 30001, "message": "account balance is insufficient"}, 403, openai.APIError, "balance", "no credit"),
        (b"404 page not found", 404, openai.NotFoundError, "404 page not found", "/v1"),
        (b"<html><title>Bad Gateway</title>", 502, openai.InternalServerError, "Bad Gateway", "Try again"),
        (b"<html><title>401 Authorization Required</title>", 401, openai.AuthenticationError, "401", "OPENAI_API_KEY"),
        (b"<html><title>429 Too Many Requests</title>", 429, openai.RateLimitError, "Too Many", "Wait a minute"),
        (b"<html><title>Hotel Wi-Fi</title>", 200, openai.APIError, "Hotel Wi-Fi", "sign in"),
        (b"", 302, openai.APIError, "302", "sign in"),
        (minimax(1008, "insufficient balance"), 200, openai.APIError, "insufficient balance", "no credit"),
        (minimax(1004, "login fail"), 200, openai.AuthenticationError, "login fail", "OPENAI_API_KEY"),
        (error("Upstream busy", code=429), 200, openai.RateLimitError, "Upstream busy", "Wait a minute"),
        ({"choices": []}, 200, openai.APIError, '"choices": []', "OPENAI_BASE_URL"),
        (error("\x1b[2Jwiped"), 503, openai.InternalServerError, "\\x1b[2Jwiped", "Try again"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("stream", [False, True])
def test_any_shape_of_failure_gives_its_words_and_the_next_step(live, body, status, kind, words, step, stream):
    raised = failure(live, body, status, stream=stream)
    said, next_step = str(raised).splitlines()
    assert isinstance(raised, kind) and words in said and step in next_step


@pytest.mark.parametrize(
    ("status", "words", "cure"),
    [
        (
            400,
            "Function tools with reasoning_effort are not supported for gpt-5.6-luna in /v1/chat/completions. "
            "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
            'TOOLCALL_EXTRA_BODY={"reasoning_effort": "none"}',
        ),
        (
            400,
            "Unsupported value: 'reasoning_effort' does not support 'none' with this model. "
            "Supported values are: 'low', 'medium', 'high', and 'xhigh'.",
            "Take reasoning_effort out",
        ),
        (400, "Thinking mode does not support this tool_choice", '={"thinking": {"type": "disabled"}}'),
        (
            400,
            "<400> InternalError.Algo.InvalidParameter: The tool_choice parameter does not support being set to "
            "required or object in thinking mode",
            '={"enable_thinking": false}',
        ),
        (400, "tool_choice 'specified' is incompatible with thinking enabled", "Leave tool_choice out:"),
        (400, "parameter.enable_thinking must be set to false for non-streaming calls", '={"enable_thinking": false}'),
        (400, "The `reasoning_content` in the thinking mode must be passed back to the API.", "as it came"),
        (400, "Function call is missing a thought_signature in functionCall parts.", "as it came"),
        (
            400,
            "Unsupported parameter: 'max_tokens' is not supported with this model. "
            "Use 'max_completion_tokens' instead.",
            "Write max_completion_tokens",
        ),
        (500, "tools param requires --jinja flag", "with --jinja"),
        (400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set', "Start vLLM"),
        (400, "registry.ollama.ai/library/gemma3:latest does not support tools", "takes no tools"),
        (404, "No endpoints found that support tool use.", "takes no tools"),
        (
            400,
            "The supported API model names are deepseek-flash, deepseek-v4-pro, but you passed deepseek-chat.",
            "OPENAI_MODEL to one of those",
        ),
        (404, "model 'qwen3' not found", "ollama pull"),
        (404, 'model "qwen3" not found, try pulling it first', "ollama pull"),
        (400, "Model Not Exist", "list of models"),
        (404, "The model `gpt-9` does not exist or you do not have access to it.", "list of models"),
        (400, "gpt-9 is not a valid model ID", "list of models"),
        (404, "Invalid URL (POST /chat/completions)", "OPENAI_BASE_URL"),
        (404, "File Not Found", "OPENAI_BASE_URL"),
        (402, "Insufficient Balance", "no credit"),
        (429, "Rate limit reached for model `x` on tokens per minute (TPM): Limit 6000", "Wait a minute"),
        (400, "This model's maximum context length is 8192 tokens.", "too long"),
        (400, "User location is not supported for the API use.", "another provider"),
    ],
)
def test_the_advice_is_the_cure(live, status, words, cure):
    said, advice = str(failure(live, error(words), status)).splitlines()
    assert said.endswith(words) and cure in advice


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, error("Unsupported parameter: 'parallel_tool_calls' is not supported with this model.")),
        (400, error("Failed to call a function. Please adjust your prompt.", code="tool_use_failed")),
        (400, error("Invalid schema for function 'get_api_key': 'str' is not valid under any of the given schemas.")),
        (400, error("The model called a tool that does not exist.")),
        (429, error("Rate limit exceeded: free-models-per-day")),
        (500, error("Failed to parse tool call arguments as JSON")),
        (404, error("No endpoints found matching your data policy")),
        (403, error("Your input was flagged.")),
        (403, b"<html><title>Just a moment...</title>"),
        (200, minimax(1026, "input new_sensitive")),
    ],
)
def test_there_is_no_advice_where_it_would_be_a_guess(live, status, body):
    assert len(str(failure(live, body, status)).splitlines()) == 1


def test_a_server_that_does_not_stream(live):
    assert str(failure(live, reply(), 200, stream=True)).endswith("Leave stream=True out.")
