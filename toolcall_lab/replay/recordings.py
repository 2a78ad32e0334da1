"""All the recordings that a course can answer with, and which one wins."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from toolcall_lab.replay import files
from toolcall_lab.replay.files import Exchange
from toolcall_lab.replay.matching import key_of, question_of
from toolcall_lab.settings.course import FIRST_LESSON, RECORDINGS, course_folder, shipped_course
from toolcall_lab.wire import Json


class Recordings:
    """The lessons' recordings come first, so that nothing a user records can change a lesson. Then the newest."""

    def __init__(self, *folders: Path) -> None:
        # A course folder holds copies of the package's files, which need not be read twice.
        paths: dict[tuple[str, int], Path] = {}
        for path in (path for folder in folders for path in sorted(folder.glob("[!.]*.json"))):
            paths.setdefault((path.name, path.lstat().st_size), path)
        found = [exchange for path in paths.values() for exchange in files.read(path)]
        found.sort(key=lambda exchange: (bool(exchange.lesson), exchange.saved), reverse=True)
        # The model that the course was recorded from, whatever has been added since or the package holds besides.
        opening = Path(FIRST_LESSON).stem
        self.model = next((old.model for old in found if old.lesson == opening), None) or _commonest_model(found)
        self._by_question: dict[str, list[Exchange]] = {}
        for exchange in found:
            self._by_question.setdefault(question_of(exchange.request), []).append(exchange)

    @classmethod
    def of_the_course(cls) -> "Recordings":
        """The course folder's, and behind them the package's, which may be newer than the folder."""
        return cls(*(root / RECORDINGS for root in dict.fromkeys([course_folder(), shipped_course()]) if root))

    def __iter__(self) -> Iterator[Exchange]:
        for exchanges in self._by_question.values():
            yield from exchanges

    @property
    def questions(self) -> list[str]:
        return list(self._by_question)

    def about(self, question: str) -> list[Exchange]:
        return self._by_question.get(question, [])

    def answers(self, endpoint: str, request: Json) -> Iterator[Exchange]:
        """Every recording of this request, in order of precedence."""
        key = key_of(endpoint, request)
        return (found for found in self.about(question_of(request)) if found.key == key)

    def remember(self, exchange: Exchange) -> None:
        self._by_question.setdefault(question_of(exchange.request), []).append(exchange)


def _commonest_model(exchanges: Iterable[Exchange]) -> str | None:
    return next((model for model, _count in Counter(old.model for old in exchanges).most_common(1)), None)
