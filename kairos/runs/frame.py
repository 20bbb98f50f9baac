"""Load trials as a pandas frame."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from kairos.questions.records import Answer
from kairos.runs.finding import find_runs, model_label
from kairos.runs.trial import Trial

if TYPE_CHECKING:
    from pandas import DataFrame

_COLUMNS = (
    "run", "model", "protocol", "agent", "part", "id", "question_id", "category", "source", "private", "cluster",
    "stream", "gold", "answer", "correct", "status", "transition",
)  # fmt: skip


def load_trials(*folders: str | Path, text: bool = False) -> "DataFrame":
    """Return a row for each trial of every run in or beneath `folders`.

    Conditions are columns under their own names, facts under `facts.NAME` and an agent's details under `details.NAME`.
    `correct` is missing, not false, where a trial has no answer. `text` adds `question`, `prompt` and `replies`.
    """
    import pandas

    rows = []
    for folder in find_runs(folders):
        manifest = folder.manifest()
        run = {"run": str(folder.path), "model": model_label(manifest), "protocol": manifest["protocol"]}
        for agent in manifest["agents"]:
            for log in sorted(folder.trials(agent).path.parent.glob("*.jsonl")):
                where = run | {"agent": agent, "part": log.stem}
                rows += [where | _row(trial, text) for trial in folder.trials(agent, log.stem)]
    # Starting from objects keeps whole numbers whole in a column that some trials lack.
    frame = pandas.DataFrame(rows, columns=None if rows else _COLUMNS, dtype=object)
    return frame.convert_dtypes().astype({"correct": "boolean"})


def _row(trial: Trial, text: bool) -> dict[str, Any]:
    question, step = trial.question, trial.final_step

    def spell(answer: Answer | None) -> str | None:
        return None if answer is None else question.task.spell(answer)

    row = {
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
        **{f"condition.{name}" if name in _COLUMNS else name: level for name, level in trial.condition.items()},
        **{f"facts.{name}": value for name, value in trial.facts.items()},
        **{f"details.{name}": value for name, value in trial.decision.details.items()},
    }
    if text:
        row["question"] = question.text
        row["prompt"] = step and "\n\n".join(message.content for message in step.prompt.messages)
        row["replies"] = [reply.text for reply in step.replies] if step else []
    return row
