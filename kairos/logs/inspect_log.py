"""Trials as a log of Inspect, written by Inspect's own library."""

from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

from kairos.errors import KairosError
from kairos.runs.frame import Played, row_of

try:
    from inspect_ai import log, model, scorer
except ModuleNotFoundError:
    raise KairosError("An .eval log needs Inspect. Install it with: pip install inspect-ai") from None

_SCORES = "correct", "adopted"
_MESSAGES = {"system": model.ChatMessageSystem, "user": model.ChatMessageUser, "assistant": model.ChatMessageAssistant}


def write_inspect_log(played: Sequence[Played], path: Path) -> None:
    """Each model and agent is a score of its own in the header, over its trials without the controls."""
    rows = [row_of(each, text=False) for each in played]
    values: dict[tuple[str, str], list[Any]] = {}
    for each, row in zip(played, rows, strict=True):
        for name in (name for name in _SCORES if row[name] is not None and not each.is_control):
            values.setdefault((name, f"{each.model} {each.agent}"), []).append(row[name])
    scores = [
        log.EvalScore(
            name=name,
            scorer=name,
            metrics={
                who: log.EvalMetric(name=who, value=fmean(found)) for (of, who), found in values.items() if of == name
            },
        )
        for name in dict.fromkeys(name for name, _ in values)
    ]
    now = datetime.now(UTC).isoformat(timespec="seconds")
    spec = log.EvalSpec(
        created=now,
        task=", ".join(dict.fromkeys(each.protocol for each in played)),
        dataset=log.EvalDataset(samples=len(played)),
        model=", ".join(dict.fromkeys(each.model for each in played)),
        config=log.EvalConfig(),
    )
    results = log.EvalResults(total_samples=len(played), completed_samples=len(played), scores=scores)
    samples = [_sample(number, *both) for number, both in enumerate(zip(played, rows, strict=True), 1)]
    stats = log.EvalStats(started_at=now, completed_at=now)
    path.parent.mkdir(parents=True, exist_ok=True)
    log.write_eval_log(
        log.EvalLog(status="success", eval=spec, results=results, stats=stats, samples=samples), str(path), "eval"
    )


def _sample(number: int, played: Played, row: dict[str, object]) -> Any:
    trial, answer = played.trial, str(row["answer"] or "")
    step = trial.final_step or next(reversed(trial.steps), None)
    messages = [_MESSAGES[each.role](content=each.content) for each in step.prompt.messages] if step else []
    replies = list(zip(step.replies, step.votes, strict=False)) if step else []
    # Of several samples, one that gave the answer.
    said = next((reply.text for reply, vote in replies if vote == trial.answer), answer)
    return log.EvalSample(
        id=number,
        epoch=1,
        input=trial.question.text,
        choices=list(trial.question.options) or None,
        target=str(row["gold"]),
        messages=[*messages, model.ChatMessageAssistant(content=said)],
        output=model.ModelOutput.from_content(played.model, said),
        scores={
            name: scorer.Score(value=int(bool(row[name])), answer=answer) for name in _SCORES if row[name] is not None
        },
        metadata={key: value for key, value in row.items() if value is not None},
    )
