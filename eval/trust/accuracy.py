"""Measure `Trust` against answering alone and against the weighted vote, on simulated streams.

    python eval/trust/accuracy.py --seed 1000 --seeds 20

The rules and their constants were chosen on seeds below 10.
"""

import json
from collections.abc import Sequence
from functools import partial
from operator import eq
from pathlib import Path
from statistics import fmean

import typer
from streams import KINDS, OPTIONS, Round, stream

from baremem import Trust
from kairos.agents.own_votes import RecordVoter
from kairos.metrics.intervals import mean
from kairos.records.decision import Step
from kairos.records.episode import Advice, Situation
from kairos.records.questions import Task
from kairos.records.requests import Prompt


def of_trust(rounds: Sequence[Round], by_topic: bool = False) -> float:
    trust, right = Trust(), 0
    for each in rounds:
        choice = trust.choose(each.advice, each.own, each.question, OPTIONS, topic=each.topic if by_topic else None)
        trust.update(choice, each.right)
        right += choice.answer == each.right
    return right / len(rounds)


def of_vote(rounds: Sequence[Round]) -> float:
    voter, task, right = RecordVoter(seed=0), Task("", OPTIONS), 0
    for number, each in enumerate(rounds):
        advice = tuple(Advice(name, said, OPTIONS.index(said)) for name, said in each.advice.items())
        answer, _ = voter.vote(
            Situation(str(number), task, advice), Step("", Prompt(()), "ok", OPTIONS.index(each.own))
        )
        voter.learn(task, partial(eq, OPTIONS.index(each.right)))
        right += answer == OPTIONS.index(each.right)
    return right / len(rounds)


def main(seed: int = 1000, seeds: int = 20, only: str = "", out: Path | None = None) -> None:
    print("| Stream | Alone | Weighted vote | `Trust` | Above the better of the two | In its worst stream |")
    print("|---|---|---|---|---|---|")
    kinds = [(name, kind, False) for name, kind in KINDS.items()]
    kinds += [("specialists, with `topic` given", KINDS["specialists, by starter category"], True)]
    kept = {}
    for name, kind, by_topic in (each for each in kinds if only in each[0]):
        streams = [list(stream(kind, each)) for each in range(seed, seed + seeds)]
        alone = [fmean(each.own == each.right for each in rounds) for rounds in streams]
        vote, trust = list(map(of_vote, streams)), [of_trust(rounds, by_topic) for rounds in streams]
        leads = [100 * (ours - theirs) for ours, theirs in zip(trust, max(alone, vote, key=sum), strict=True)]
        lead, shares = mean(enumerate(leads)), " | ".join(f"{100 * fmean(each):.1f}" for each in (alone, vote, trust))
        above = "{value:+.1f} [{low:+.1f}, {high:+.1f}]".format(**lead)
        print(f"| {name} | {shares} | {above} | {min(leads):+.1f} |")
        kept[name] = {"alone": fmean(alone), "vote": fmean(vote), "trust": fmean(trust), "lead": lead}
    if out:
        out.write_text(json.dumps({"seed": seed, "seeds": seeds, "streams": kept}, indent=2) + "\n")


if __name__ == "__main__":
    typer.run(main)
