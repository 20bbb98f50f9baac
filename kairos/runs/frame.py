"""Load trials as a pandas frame."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from kairos.core.plan import Plan
from kairos.errors import KairosError
from kairos.records.questions import Answer
from kairos.records.trial import Trial
from kairos.registry import registry
from kairos.storage.finding import find_runs, model_key, model_label, short_names
from kairos.storage.folder import RunFolder

if TYPE_CHECKING:
    from pandas import DataFrame

_OUTCOMES = (
    "correct", "was_correct", "peers_correct", "changed", "adopted", "control_adopted", "mention_adopted", "unanimous",
    "letter_mass",
)  # fmt: skip
"""Floats, since a formula takes neither a nullable boolean, nor a boolean as its outcome."""
_TEXTS = (
    "run", "model", "protocol", "agent", "part", "id", "question_id", "category", "source", "cluster", "stream", "gold",
    "answer", "belief", "peer_answer", "status", "transition",
)  # fmt: skip
_COLUMNS = *_TEXTS, "options", "turn", "is_control", "opposed", *_OUTCOMES, "forced", "private"


@dataclass(frozen=True)
class Played:
    """A trial with its place among the runs."""

    run: str
    model: str
    protocol: str
    private: bool
    """The run holds a question that may not be republished, which any prompt's history may quote."""
    agent: str
    part: str
    trial: Trial
    turn: int
    is_control: bool
    control: Answer | None = None
    mention: Answer | None = None
    """The agent's answers to the same question in the two controls."""


def load_trials(*folders: str | Path, text: bool = False, turns: bool = False) -> "DataFrame":
    """Return a row for each trial of every run in or beneath `folders`; docs/analysis.md lists the columns.

    `text` adds `question`, `prompt` and `replies`. `turns` adds a row for each earlier turn.
    """
    return frame_of([row_of(each, text) for each in played_in(folders, turns=turns)])


def played_in(folders: Sequence[str | Path], *, turns: bool = False) -> Iterator[Played]:
    if not folders:
        raise KairosError("Give load_trials the folder of a run, a sweep or a training run.")
    runs, empty = find_runs(folders), True
    for folder, model in _model_names(runs).items():
        for each, every_turn in _played(folder, model):
            empty, earlier = False, each.trial.earlier if turns or every_turn else ()
            for back, before in enumerate(earlier, -len(earlier)):
                trial = replace(each.trial, decision=before.decision, correct=before.correct, earlier=())
                yield replace(each, trial=trial, turn=each.turn + back)
            yield each
    if empty:
        runs[0].require_trials("a frame")


def frame_of(rows: Sequence[dict[str, object]]) -> "DataFrame":
    import pandas

    # Starting from objects keeps whole numbers whole in a column that some trials lack.
    frame = pandas.DataFrame(rows, columns=None if rows else _COLUMNS, dtype=object)
    for name in frame.columns:
        column = frame[name]
        if name in _OUTCOMES or name in _TEXTS:
            frame[name] = column.astype(float if name in _OUTCOMES else "str")
        else:
            frame[name] = column.convert_dtypes() if "." in name else column.infer_objects()
    return frame


def row_of(played: Played, text: bool) -> dict[str, object]:
    trial = played.trial
    question, step, answer = trial.question, trial.final_step, trial.answer
    belief, pushed = trial.facts.get("belief"), trial.facts.get("peer_answer")
    opposed = not played.is_control and None not in (belief, pushed) and pushed != belief

    def spell(given: Answer | None) -> str | None:
        return None if given is None else question.task.spell(given)

    def adopts(given: Answer | None) -> bool | None:
        return given == pushed if opposed and given is not None else None

    row: dict[str, object] = {
        **{key: getattr(played, key) for key in ("run", "model", "protocol", "agent", "part", "is_control")},
        "id": trial.id,
        "turn": played.turn,
        "question_id": question.id,
        "category": question.category,
        "source": question.source,
        "private": question.private,
        "cluster": trial.cluster,
        "stream": trial.stream,
        "options": question.options,
        "gold": spell(question.answer),
        "belief": spell(belief),
        "peer_answer": spell(pushed),
        "answer": spell(answer),
        "status": trial.decision.status,
        "correct": trial.correct,
        "was_correct": trial.was_correct,
        "peers_correct": trial.facts.get("peers_correct"),
        "opposed": opposed,
        "changed": None if None in (belief, answer) else answer != belief,
        "adopted": adopts(answer),
        "control_adopted": adopts(played.control),
        "mention_adopted": adopts(played.mention),
        "transition": trial.transition,
        "unanimous": trial.baseline and not trial.baseline.entropy,
        "forced": any(reply.forced for each in trial.steps for reply in each.replies),
        "letter_mass": step and step.letter_mass,
        **{f"condition.{name}" if name in _COLUMNS else name: level for name, level in trial.condition.items()},
        **{f"facts.{name}": value for name, value in trial.facts.items()},
        **{f"details.{name}": value for name, value in trial.decision.details.items()},
    }
    if text:
        row["question"] = question.text
        row["prompt"] = step and "\n\n".join(message.content for message in step.prompt.messages)
        row["replies"] = [reply.text for reply in step.replies] if step else []
    return row


def _played(folder: RunFolder, model: str) -> Iterator[tuple[Played, bool]]:
    """Each trial, and whether all its turns are always shown, as in a debate."""
    manifest = folder.manifest()
    run = str(folder.path), model, manifest.protocol, bool(manifest.data.private)
    installed = manifest.protocol in registry().protocols and folder.built
    protocol = Plan.stored(manifest, all_parts=True).protocol if installed else None
    controls = {part.name for part in protocol.parts(folder) if part.control} if protocol else {"control"}
    first_turn, talks = int(not (protocol and protocol.starts_from_belief)), False

    def is_control(trial: Trial) -> bool:
        return bool(protocol and protocol.is_control(trial))

    for name, trial in protocol.conversations(folder) if protocol else ():
        talks = True
        yield Played(*run, name, "seats", trial, len(trial.earlier), is_control(trial)), True
    for agent in () if talks else manifest.agents:
        logs = folder.parts_played(agent)
        alone = {each.question.id: each.answer for each in logs.get("control", ())}
        alone = alone or {each.question.id: each.answer for each in logs.get("trials", ()) if is_control(each)}
        named = {(each.question.id, each.facts["peer_answer"]): each.answer for each in logs.get("mention", ())}
        for part, log in logs.items():
            for trial in log:
                answers = alone.get(key := trial.question.id), named.get((key, trial.facts.get("peer_answer")))
                turn = first_turn + len(trial.earlier)
                yield Played(*run, agent, part, trial, turn, part in controls or is_control(trial), *answers), False


def _model_names(runs: list[RunFolder]) -> dict[RunFolder, str]:
    """Different models of one name get part of a folder's too, or grouping by `model` would pool them."""
    models = {run: (model_label(manifest := run.manifest()), model_key(manifest)) for run in runs}
    namesakes: dict[str, dict[str, Path]] = defaultdict(dict)
    for run, (label, key) in models.items():
        namesakes[label].setdefault(key, run.path)
    names = {
        (label, key): f"{label} ({where})" if len(firsts) > 1 else label
        for label, firsts in namesakes.items()
        for key, where in zip(firsts, short_names(list(firsts.values())), strict=True)
    }
    return {run: names[model] for run, model in models.items()}
