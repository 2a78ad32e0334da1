"""The explanation for a request that was never recorded."""

import difflib
import heapq
from os.path import commonprefix

from toolcall_lab.language import _, is_chinese
from toolcall_lab.replay.differences import ABSENT, Difference, differences, distance
from toolcall_lab.replay.files import Exchange
from toolcall_lab.replay.matching import Said, meaning, question_of
from toolcall_lab.replay.recordings import Recordings
from toolcall_lab.settings import IN_BROWSER
from toolcall_lab.wire import Json, clip, dump, parse, printable

OFFERED = "variations"  # the recordings of one question with one word varied, made to be offered here
_QUESTIONS_COMPARED = 4
_SHOWN = 2
_WIDTH = 90
_IDS = (("tool_call_id",), ("call_id",))  # as a message's own field, and not a key inside a result


def explain_miss(endpoint: str, request: Json, recordings: Recordings) -> str:
    lines = [_("No reply was recorded for this request, and replay never makes one up.")]
    if IN_BROWSER:
        lines.append(_("This site only replays. To ask anything, install the course and start it with --local."))
    else:
        lines.append(_("To get a real model's reply, with no key, open the course with: toolcall-lab start --local"))
    sent = meaning(request)

    def compared(old: Exchange) -> list[Difference]:
        return differences(sent, meaning(old.request))

    question = question_of(request)
    known = [text for text in recordings.questions if any(old.endpoint == endpoint for old in recordings.about(text))]
    alike = (old for text in _most_alike(question, known) for old in recordings.about(text))
    near = {old.key: old for old in alike if old.endpoint == endpoint}
    if near:
        found = min(map(compared, near.values()), key=distance)
        lines += _describe(found)
        if _only_the_question(found, question):
            offered = (old for old in recordings if old.lesson.rpartition("/")[2] == OFFERED)
            answered = (question_of(old.request) for old in offered if _only_the_question(compared(old), question))
            lines += _offer([other.typed for other in answered if is_chinese(other) == is_chinese(question)])
    if not IN_BROWSER:
        lines.append(_("With a provider instead: set TOOLCALL_MODE=live in .env, then run connect() again."))
    return "\n".join(lines)


def _only_the_question(found: list[Difference], question: Said) -> bool:
    return len(found) == 1 and isinstance(found[0].recorded, Said) and found[0].sent == question


def _offer(questions: list[str]) -> list[str]:
    """Questions that differ in one place, as one sentence with a gap and what may stand in it."""
    if len(set(questions)) < 2:
        return []
    before = commonprefix(questions)
    after = commonprefix([question.removeprefix(before)[::-1] for question in questions])[::-1]
    choices = _(", ").join(sorted({question.removeprefix(before).removesuffix(after) for question in questions}))
    line = _('Here replay can answer "{question}" for: {choices}')
    return [line.format(question=clip(f"{before}...{after}"), choices=clip(choices, 300))]


def _most_alike(question: str, known: list[str]) -> list[str]:
    start = question[:200]
    letters = set(start)

    def overlap(other: str) -> tuple[bool, bool, float]:
        theirs = set(other[:200])
        shared = len(letters & theirs) / (len(letters | theirs) or 1)
        return other == question, is_chinese(other) == is_chinese(start), shared

    def likeness(other: str) -> tuple[bool, float]:
        return other == question, difflib.SequenceMatcher(None, start, other[:200]).ratio()

    return heapq.nlargest(_QUESTIONS_COMPARED, heapq.nlargest(24, known, key=overlap), key=likeness)


def _describe(found: list[Difference]) -> list[str]:
    lines = [_("It differs from the nearest recording here:")]
    # A result whose call is not in the request has the number 0, and is in no order.
    if any(path[2:] in _IDS and sent and ABSENT not in (sent, old) for path, sent, old in found):
        return [*lines, _("  The results are in another order, or carry each other's ids.")]
    for difference in sorted(found, key=lambda difference: len(difference.path))[:_SHOWN]:
        sent, recorded = _excerpts(difference)
        lines += [
            f"  {clip(difference.place)}",
            _("    you sent: {value}").format(value=sent),
            _("    recorded: {value}").format(value=recorded),
        ]
        if _only_the_encoding(difference):
            lines.append(_("    The recording holds JSON there. Write the result with json.dumps(result), once."))
    if len(found) > _SHOWN:
        lines.append(_("  and in other places"))
    return lines


def _only_the_encoding(difference: Difference) -> bool:
    """Whether the recorded result was sent through str(), or through json.dumps twice."""
    _path, sent, recorded = difference
    return isinstance(recorded, dict) and (sent == str(recorded) or parse(parse(sent)) == recorded)


def _excerpts(difference: Difference) -> list[str]:
    """Both values as they were typed, cut so that the first character which differs is in sight."""
    texts = [_("(nothing)") if value is ABSENT else dump(getattr(value, "typed", value)) for value in difference[1:]]
    same = len(commonprefix(texts))
    start = same - _WIDTH // 3 if same > _WIDTH * 2 // 3 else 0
    return [
        "..." * bool(start) + printable(text[start : start + _WIDTH]) + "..." * (len(text) > start + _WIDTH)
        for text in texts
    ]
