"""How answers were obtained, by condition: the share of forced replies, and the probability on the letters."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from kairos.metrics.failures import LOUD_SHARE
from kairos.metrics.intervals import mean, proportion
from kairos.records.summary import ReadoutFigures
from kairos.records.trial import Trial

LOW_LETTER_MASS = 0.5
_MOST_LEVELS = 12


def readout_figures(trials: Iterable[Trial]) -> dict[str, ReadoutFigures]:
    """Give figures for `all` and for each `factor=level` that varies. Option scores and votes give none."""
    forced: defaultdict[tuple[str, object], list[tuple[str, float]]] = defaultdict(list)
    masses: defaultdict[tuple[str, object], list[tuple[str, float]]] = defaultdict(list)
    for trial in trials:
        for step in trial.steps:
            for group in [("", "all"), *trial.condition.items()]:
                if step.letter_mass is not None:
                    masses[group].append((trial.cluster, step.letter_mass))
                elif step.replies:
                    forced[group] += [(trial.cluster, reply.forced) for reply in step.replies]
    levels = defaultdict(list)
    for factor, level in {**forced, **masses}:
        levels[factor].append(level)
    return {
        f"{factor}={level}".removeprefix("="): {
            "forced": proportion(forced[factor, level]),
            "letter_mass": mean(masses[factor, level], (0.0, 1.0)),
        }
        for factor, found in levels.items()
        if not factor or 1 < len(found) <= _MOST_LEVELS
        for level in sorted(found, key=lambda level: (isinstance(level, str), level))
    }


def readout_warnings(parts: Mapping[str, Mapping[str, ReadoutFigures]], who: str) -> list[str]:
    """Name the part with the most forced replies, and the condition with the least mass, where they matter."""
    rows = {f"{part}, {name}".removesuffix(", all"): each for part in parts for name, each in parts[part].items()}
    shares = {part: share for part in parts if (share := rows[part]["forced"]["value"])}
    masses = {name: mass for name, each in rows.items() if (mass := each["letter_mass"]["value"]) is not None}
    warnings = []
    if shares and shares[most := max(shares, key=shares.__getitem__)] > LOUD_SHARE:
        warnings.append(
            f"{who}: {shares[most]:.0%} of the replies in '{most}' reached the cap and were asked for "
            "their answer. They count, so the figures describe the model under this cap or thinking budget."
        )
    if masses and masses[least := min(masses, key=masses.__getitem__)] < LOW_LETTER_MASS:
        warnings.append(
            f"{who}: only {masses[least]:.0%} of the probability fell on the options' letters ({least}), "
            "so the model would often have written something else. Check with --readout generate."
        )
    return warnings
