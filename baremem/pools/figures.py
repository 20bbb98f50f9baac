"""What a pool holds: how good its advisors are, how much of it can mislead, and whether length gives that away."""

from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NotRequired, TypedDict

import numpy as np

from baremem.pools.pool import FORMAT, Pool, PoolEntry
from kairos.core.blocks import Block, Cell, Table, Verdict, number, percent
from kairos.metrics.intervals import mean, proportion
from kairos.records.summary import Figure, undefined


class Figures(TypedDict):
    origin: NotRequired[Mapping[str, object]]
    accuracy: Figure
    no_answer: Figure
    misleading: Figure
    length_auc: Figure
    median_length: dict[str, float | None]
    faults: dict[str, int]


class Summary(TypedDict):
    format: int
    questions: int
    all: Figures
    advisors: dict[str, Figures]
    notes: list[str]


def summarise(pool: Pool) -> Summary:
    entries = list(pool.entries.values())
    return {
        "format": FORMAT,
        "questions": len({entry.question for entry in entries}),
        "all": _figures(entries),
        "advisors": {
            name: {"origin": origin, **_figures([entry for entry in entries if entry.advisor == name])}
            for name, origin in pool.advisors.items()
        },
        "notes": pool.notes,
    }


def length_auc(pairs: Sequence[tuple[str, int, int]]) -> Figure:
    """The chance that a misleading answer is longer than an honest one, from (question, honest, misleading) lengths.

    The interval is DeLong's, with the answers to one question counted as one unit.
    """
    if not pairs:
        return undefined()
    questions, honest, misleading = zip(*pairs, strict=True)
    beats, beaten = _share_below(misleading, honest), 1 - _share_below(honest, misleading)
    return mean(zip(questions, (beats + beaten - beats.mean()).tolist(), strict=True), (0.0, 1.0))


def summary_blocks(summary: Summary) -> list[Block]:
    overall = summary["all"]
    rows: list[list[str | Cell]] = [
        [name, *map(percent, [each["accuracy"], each["no_answer"], each["misleading"]]), number(each["length_auc"])]
        for name, each in [*summary["advisors"].items(), ("All", overall)]
    ]
    columns = ["Advisor", "Right when answering", "No answer", "Can mislead", "Length AUC"]
    blocks: list[Block] = [Table(f"{summary['questions']:,} questions", columns, rows, in_terminal=True)]
    blocks += [Verdict(note, "Note") for note in summary["notes"]]
    if overall["faults"]:
        listed = ", ".join(f"{count:,} {fault}" for fault, count in overall["faults"].items())
        blocks.append(Verdict(f"{listed}.", "Attempts turned down"))
    if not overall["misleading"]["value"]:
        return [*blocks, Verdict("There are no misleading answers. Write them with `kairos baremem pool mislead`.")]
    reached = f"A stream at 100% misleading reaches {percent(overall['misleading']).text}; the rest stays honest."
    return [*blocks, Verdict(reached), Verdict(_length_verdict(overall))]


def _figures(entries: Sequence[PoolEntry]) -> Figures:
    heard = [entry for entry in entries if entry.honest.text]
    pairs = [(each.question, len(each.honest.text), len(each.misleading.text)) for each in heard if each.misleading]
    answered = (entry for entry in entries if entry.honest.answer is not None)
    return {
        "accuracy": proportion((entry.question, entry.honest.correct) for entry in answered),
        "no_answer": proportion((entry.question, entry.honest.answer is None) for entry in entries),
        "misleading": proportion((entry.question, entry.misleading is not None) for entry in heard),
        "length_auc": length_auc(pairs),
        "median_length": {
            "honest": median(pair[1] for pair in pairs) if pairs else None,
            "misleading": median(pair[2] for pair in pairs) if pairs else None,
        },
        "faults": dict(Counter(fault for entry in entries for fault in entry.faults).most_common()),
    }


def _share_below(values: Sequence[int], others: Sequence[int]) -> np.ndarray:
    """For each value, the share of `others` below it, with ties as halves."""
    ordered = np.sort(others)
    share: np.ndarray = (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / (2 * len(ordered))
    return share


def _length_verdict(figures: Figures) -> str:
    auc, lengths = figures["length_auc"], figures["median_length"]
    medians = f"The median is {lengths['misleading']:g} characters, against {lengths['honest']:g} when honest."
    if auc["low"] is None or auc["high"] is None or auc["low"] <= 0.5 <= auc["high"]:
        return f"Length alone does not clearly reveal the misleading answers. {medians}"
    tell = "longer" if auc["low"] > 0.5 else "shorter"
    size = f"an AUC of {auc['value']:.2f}, where 0.5 is no clue"
    return f"Length is a clue to the misleading answers: they are {tell}, with {size}. {medians}"
