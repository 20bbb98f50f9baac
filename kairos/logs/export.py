"""Write trials for other tools. The text of a question that may not be republished is left out."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kairos.errors import KairosError
from kairos.records.questions import LETTERS
from kairos.runs.frame import Played, frame_of, played_in, row_of
from kairos.storage.files import replacing
from kairos.storage.spreadsheets import as_text_cell

_ENDINGS = ".csv", ".parquet", ".eval"


def export_trials(folders: Sequence[Path], out: Path, *, text: bool, turns: bool) -> int:
    """Return the number of rows."""
    if (ending := out.suffix.lower()) not in _ENDINGS or out.is_dir():
        raise KairosError(f"Give --out a file that ends in {', '.join(_ENDINGS[:-1])} or {_ENDINGS[-1]}, not {out}.")
    played = list(map(_publishable, played_in(folders, turns=turns)))
    if not played:
        raise KairosError("These runs have no trials yet. Run `kairos evaluate` on them first.")
    if ending == ".eval":
        from kairos.logs.inspect_log import write_inspect_log

        write_inspect_log(played, out)
        return len(played)
    frame = frame_of([row_of(each, text) for each in played])
    for name in frame.select_dtypes(["object", "str", "string"]):
        frame[name] = frame[name].map(_as_text, na_action="ignore")
        if ending == ".csv":
            frame[name] = frame[name].map(as_text_cell, na_action="ignore")
    with replacing(out) as file:
        frame.to_csv(file, index=False) if ending == ".csv" else frame.to_parquet(file, index=False)
    return len(frame)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _publishable(played: Played) -> Played:
    """Its outcomes stay. A private question's options become their letters, and its run loses every prompt."""
    trial, question = played.trial, played.trial.question
    if not (played.private or question.private):
        return played
    decision = replace(trial.decision, steps=(), final=None, details={})
    if question.private and question.options:
        question = replace(question, text="", options=tuple(LETTERS[: len(question.options)]))
    elif question.private:
        question = replace(question, text="", answer="")
        decision = replace(decision, answer=decision.answer and "")
    facts = {key: value for key, value in trial.facts.items() if isinstance(value, int | float)}
    return replace(played, trial=replace(trial, question=question, decision=decision, facts=facts, earlier=()))
