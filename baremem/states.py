"""The central model's hidden states on a question and on each candidate answer, and their reduction to features."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kairos.agents.reader import Reader
from kairos.records.questions import Answer, Task
from kairos.records.requests import EmbedRequest
from kairos.seeding import seed_for

Candidates = tuple[Task, tuple[Answer | None, ...]]


@dataclass(frozen=True)
class States:
    question: np.ndarray
    answers: tuple[np.ndarray | None, ...]
    """One for each candidate; None where it gave no readable answer."""


def read_states(reader: Reader, batch: Sequence[Candidates]) -> list[States]:
    """Read each answer as a reply to the solo prompt, so that all candidates share that prompt's prefill.

    A request never depends on who gave an answer or on what the others said, so a run pays for each only once.
    """
    wanted = {group: None for task, answers in batch for group in _groups(task, answers)}
    requests = [_request(reader, task, answers) for task, answers in wanted]
    questions: dict[Task, np.ndarray] = {}
    contents: dict[tuple[Task, Answer | None], np.ndarray] = {}
    for (task, answers), embedding in zip(wanted, reader.model.embed(requests) if requests else [], strict=True):
        questions[task] = np.frombuffer(embedding.prompt, np.float16)
        for answer, state in zip(answers, embedding.continuations, strict=True):
            contents[task, answer] = np.frombuffer(state, np.float16)
    return [States(questions[task], tuple(contents.get((task, each)) for each in answers)) for task, answers in batch]


def _groups(task: Task, answers: tuple[Answer | None, ...]) -> list[tuple[Task, tuple[Answer, ...]]]:
    if task.kind == "choice":
        return [(task, tuple(range(len(task.options))))]
    return [(task, (answer,)) for answer in answers if answer is not None] or [(task, ())]


def _request(reader: Reader, task: Task, answers: tuple[Answer, ...]) -> EmbedRequest:
    prompt = reader.layout.prompt(task)
    replies = (reader.layout.reply(task, answer) if isinstance(answer, int) else answer for answer in answers)
    return EmbedRequest(prompt, tuple(reply.removeprefix(prompt.prefill) for reply in replies))


@dataclass(frozen=True)
class Projection:
    """Reduces a state to a few features of about unit size, without looking at any later question."""

    centre: np.ndarray
    matrix: np.ndarray

    def __call__(self, state: np.ndarray) -> np.ndarray:
        features: np.ndarray = (_tamed(state) - self.centre) @ self.matrix
        return features

    @classmethod
    def random(cls, width: int, dims: int, seed: object) -> "Projection":
        rng = np.random.default_rng(seed_for("projection", seed))
        return cls(np.zeros(width), rng.standard_normal((width, dims)) / np.sqrt(width))

    @classmethod
    def fit(cls, states: np.ndarray, dims: int) -> "Projection":
        """Take the principal components of these rows. Those that too few rows cannot give stay at zero."""
        rows = _tamed(states)
        centre = rows.mean(axis=0)
        _, sizes, directions = np.linalg.svd(rows - centre, full_matrices=False)
        kept = min(dims, int((sizes > 1e-6).sum()))
        matrix = np.zeros((len(centre), dims))
        if kept:
            matrix[:, :kept] = directions[:kept].T / np.sqrt((sizes[:kept] ** 2).mean() / len(rows))
        return cls(centre, matrix)


def _tamed(states: np.ndarray) -> np.ndarray:
    """Scale each state to unit size, after a square root: a few activations are hundreds of times the rest."""
    wide = states.astype(np.float64)
    size = np.maximum(np.abs(wide).mean(axis=-1, keepdims=True), 1e-12)
    tamed: np.ndarray = np.sign(wide) * np.sqrt(np.abs(wide) / size)
    return tamed
