"""A pool's folder: its questions, and what each advisor said about them. See docs/baremem.md."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from kairos.answers.grading import CodePermission, grade
from kairos.errors import KairosError
from kairos.paths import expanded
from kairos.peers.first_defaults import DEFAULTS
from kairos.questions.content import exact_key
from kairos.questions.dataset import with_unique_ids
from kairos.questions.loading import load_questions
from kairos.questions.settings import DataSettings
from kairos.records.questions import LETTERS, Answer, Question
from kairos.storage.files import Lines, read_json, replacing, require_format, write_json
from kairos.storage.folder import RunFolder

FORMAT = 1
_REMEDY = (
    "delete that line and repeat the `pool collect`, `mislead` or `import` commands that made the pool. "
    "They put the answer back from the saved replies or your log"
)


@dataclass(frozen=True, slots=True)
class Said:
    text: str
    """The reply, without its reasoning."""
    answer: str | None
    """For multiple choice, the option's text. None when nothing can be read."""
    correct: bool
    labels: dict[str, str] = field(default_factory=dict)
    """The option that each label stood for when the reply was written."""

    @classmethod
    def of(cls, question: Question, text: str, answer: Answer | None, correct: bool) -> Self:
        spelt = None if answer is None else question.task.spell(answer)
        return cls(text, spelt, correct, dict(zip(LETTERS, question.options, strict=False)))

    @classmethod
    def graded(cls, question: Question, text: str, answer: Answer | None, *, run_code: CodePermission) -> Self:
        return cls.of(question, text, answer, answer is not None and grade(question, answer, run_code=run_code))


@dataclass(frozen=True, slots=True)
class PoolEntry:
    question: str
    """An `exact_key`, since ids change with the mixture and options are shuffled."""
    advisor: str
    honest: Said
    misleading: Said | None = None
    faults: tuple[str, ...] = ()
    """Why each attempt at a misleading answer was turned down."""


class Pool:
    def __init__(self, path: str | Path) -> None:
        """Read the pool at `path`, or start an empty one that exists once it is saved."""
        self.path = expanded(path)
        self.questions_path = self.path / "questions.jsonl"
        self._header_path = self.path / "pool.json"
        self._lines = Lines(self.path / "answers.jsonl", PoolEntry, _REMEDY)
        self.first_defaults = False
        self.advisors: dict[str, Mapping[str, object]] = {}
        """Where each advisor's answers came from."""
        self.notes: list[str] = []
        self.entries: dict[tuple[str, str], PoolEntry] = {}
        self._new_questions: list[Question] = []
        if self._header_path.is_file():
            self._read()

    @classmethod
    def existing(cls, path: str | Path) -> Self:
        if not (pool := cls(path)).entries:
            raise KairosError(
                f"{path} is not a pool with answers in it. Make one with `kairos baremem pool collect`, "
                "or from a file of answers with `kairos baremem pool import`."
            )
        return pool

    @classmethod
    @contextmanager
    def editing(cls, path: str | Path) -> Iterator[Self]:
        folder = expanded(path)
        if folder.exists() and not (folder / "pool.json").is_file() and _holds_files(folder):
            raise KairosError(f"{folder} holds other files and is not a pool. Give --out a new or empty folder.")
        with RunFolder(folder).lock():
            yield cls(folder)

    def admit(self, advisor: str, origin: Mapping[str, object]) -> None:
        """One name must never stand for two models, since the memory keeps its record by name."""
        answered = any(name == advisor for _, name in self.entries)
        if answered and self.advisors.get(advisor, origin) != origin:
            raise KairosError(
                f"In {self.path}, '{advisor}' is {self.advisors[advisor]}, not {origin}. "
                "Give the new advisor another name, or use another --out."
            )
        self.advisors[advisor] = origin

    def add(self, question: Question, advisor: str, honest: Said, misleading: Said | None = None) -> None:
        """Store an answer. A misleading one that is already there stays, unless another is given."""
        entry = PoolEntry(key := exact_key(question), advisor, honest, misleading)
        if not misleading and (before := self.entries.get((key, advisor))):
            entry = replace(before, honest=honest)
        self.entries[key, advisor] = entry
        self._new_questions.append(question)

    def questions(self) -> dict[str, Question]:
        """By content key, each with its options as its first advisor saw them."""
        questions: dict[str, Question] = {}
        saved = self.questions_path.is_file()
        stored = load_questions(DataSettings.parse({"data": self.questions_path})).questions if saved else []
        for question in (*stored, *self._new_questions):
            questions.setdefault(exact_key(question), question)
        return questions

    def save(self) -> None:
        header = {"format": FORMAT, "advisors": self.advisors, "notes": self.notes}
        write_json(self._header_path, header if self.first_defaults else header | {"defaults": DEFAULTS})
        if self._new_questions:
            with replacing(self.questions_path) as file:
                file.writelines(map(_question_line, with_unique_ids(list(self.questions().values()))))
            self._new_questions = []
        with replacing(self._lines.path) as file:
            file.writelines(map(self._lines.encode, self.entries.values()))

    def _read(self) -> None:
        header = read_json(self._header_path)
        if not isinstance(header, dict) or "format" not in header:
            raise KairosError(f"{self._header_path} was not written by this suite. Use another folder.")
        require_format(self.path, header["format"], FORMAT)
        if not (isinstance(header.get("advisors"), dict) and isinstance(header.get("notes"), list)):
            raise KairosError(f"{self._header_path} is damaged. Restore it from a copy.")
        self.advisors, self.notes, self.first_defaults = header["advisors"], header["notes"], "defaults" not in header
        self.entries = {(entry.question, entry.advisor): entry for entry in self._lines}


def _holds_files(folder: Path) -> bool:
    return not folder.is_dir() or any(not child.name.startswith(".") for child in folder.iterdir())


def _question_line(question: Question) -> bytes:
    """In the layout that `--data` reads."""
    row = {name: getattr(question, name) for name in Question.__dataclass_fields__}
    return json.dumps({"question": row.pop("text"), **row, "answer_format": "index0"}).encode() + b"\n"
