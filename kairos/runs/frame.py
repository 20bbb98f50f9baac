"""Load trials as a pandas frame."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from kairos.errors import KairosError
from kairos.records.questions import Answer
from kairos.records.trial import Trial
from kairos.storage.finding import find_runs, model_key, model_label, short_names
from kairos.storage.folder import RunFolder

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = (
    "run", "model", "protocol", "agent", "part", "id", "question_id", "category", "source", "private", "cluster",
    "stream", "gold", "answer", "correct", "status", "transition", "unanimous", "forced", "letter_mass",
)  # fmt: skip


def load_trials(*folders: str | Path, text: bool = False) -> "DataFrame":
    """Return a row for each trial of every run in or beneath `folders`.

    Conditions are columns under their own names, facts under `facts.NAME` and an agent's details under `details.NAME`.
    `correct` is missing, not false, where a trial has no answer. `text` adds `question`, `prompt` and `replies`.
    """
    import pandas

    if not folders:
        raise KairosError("Give load_trials the folder of a run, a sweep or a training run.")
    rows, runs = [], find_runs(folders)
    for folder, model in _model_names(runs).items():
        manifest = folder.manifest()
        run = {"run": str(folder.path), "model": model, "protocol": manifest.protocol}
        for agent in manifest.agents:
            for part, log in folder.parts_played(agent).items():
                rows += [run | {"agent": agent, "part": part} | _row(trial, text) for trial in log]
    if not rows:
        runs[0].require_trials("a frame")
    # Starting from objects keeps whole numbers whole in a column that some trials lack.
    frame = pandas.DataFrame(rows, columns=None if rows else _COLUMNS, dtype=object)
    return frame.convert_dtypes().astype({"correct": "boolean"})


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


def _row(trial: Trial, text: bool) -> dict[str, object]:
    question, step = trial.question, trial.final_step

    def spell(answer: Answer | None) -> str | None:
        return None if answer is None else question.task.spell(answer)

    row: dict[str, object] = {
        "id": trial.id,
        "question_id": question.id,
        "category": question.category,
        "source": question.source,
        "private": question.private,
        "cluster": trial.cluster,
        "stream": trial.stream,
        "gold": spell(question.answer),
        "answer": spell(trial.decision.answer),
        "correct": trial.correct,
        "status": trial.decision.status,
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
