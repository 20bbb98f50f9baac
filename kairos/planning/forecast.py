"""A run's money, time and precision: from stated assumptions, or scaled up from a pilot."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from kairos.core.plan import Plan
from kairos.metrics.measures import OWN, Unit, difference_from
from kairos.metrics.precision import Precision, assumed_precision, piloted_precision
from kairos.models.prices import Price
from kairos.planning.rehearsal import Rehearsal, Work, afresh, design_of, rehearse, work_in
from kairos.planning.settings import Preview
from kairos.runs.experiment import Experiment
from kairos.runs.summaries import observed_trials
from kairos.seeding import digest
from kairos.storage.folder import PILOTS, RunFolder
from kairos.storage.manifest import Manifest

WAIT_SECONDS, TOKENS_A_SECOND = 0.5, 50
"""A server's assumed pace on one request."""
_SCALED_BY = {"requests": "requests", "prompt_tokens": "prompt_tokens", "completion_tokens": "replies"}


@dataclass(frozen=True)
class Cost:
    """What one model has left to do."""

    model: str
    usage: Mapping[str, float]
    served: bool
    price: Price | None
    measured: bool = False

    @property
    def at_most(self) -> Mapping[str, float]:
        """On a server that ignores `n`, each sample is a request and pays for its prompt."""
        if self.measured or not self.served:
            return self.usage
        times = self.usage["replies"] / self.usage["requests"]
        return {**self.usage, **{key: self.usage[key] * times for key in ("requests", "prompt_tokens")}}


@dataclass(frozen=True)
class Expected:
    title: str
    unit: Unit
    precision: Precision | None


@dataclass(frozen=True)
class Forecast:
    name: str
    rehearsal: Rehearsal
    costs: list[Cost]
    seconds: tuple[float, float] | None
    """The least and the most. A local model's are unknown without a pilot."""
    figures: list[Expected]
    pilot: Manifest | None = None


def forecast(experiment: Experiment, preview: Preview) -> Forecast:
    left, name = rehearse(experiment), str(experiment.folder.path)
    if not preview.pilot:
        costs = costs_of(left.work, left.manifest.prices, {}, {})
        return Forecast(name, left, costs, _assumed_seconds(costs, experiment), list(_assumed_figures(left, preview)))
    pilot = _pilot_of(experiment, left, preview.pilot)
    with TemporaryDirectory() as empty:
        counted = rehearse(replace(pilot, folder=RunFolder(Path(empty, "run")))).work
    pilot.run()
    manifest, measured = pilot.folder.manifest(), work_in(pilot.folder)
    costs = costs_of(left.work, left.manifest.prices, counted, measured)
    done = _tokens(measured.values())
    seconds = done and manifest.seconds * _tokens(cost.usage for cost in costs) / done
    figures = list(_piloted_figures(pilot, left))
    return Forecast(name, left, costs, (seconds, seconds) if done else None, figures, manifest)


def costs_of(left: Work, prices: Mapping[str, str], counted: Work, measured: Work) -> list[Cost]:
    """Scale each stage by how far the pilot's real use was from the count of its own rehearsal.

    That takes in the server's tokenizer, `n`, the replies' length, forced answers and an agent's own choices at once.
    """
    totals: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    assumed = set()
    for (model, stage), usage in left.items():
        # A stage whose replies the pilot had from another is scaled as the model's whole work is.
        alike = [(model, stage)] if (model, stage) in counted else [key for key in counted if key[0] == model]
        real, dry = (sum((work.get(key, Counter()) for key in alike), Counter()) for work in (measured, counted))
        if dry["replies"] and (real["prompt_tokens"] or not real["replies"]):
            scaled = {key: usage[by] * real[key] / max(1, dry[by]) for key, by in _SCALED_BY.items()}
        else:
            scaled = dict(usage)
            assumed.add(model)
        for key, amount in scaled.items():
            totals[model][key] += amount
    return [
        Cost(model, usage, model in prices, Price.parse(price) if price else None, model not in assumed)
        for model, usage in totals.items()
        for price in [prices.get(model)]
    ]


def _pilot_of(experiment: Experiment, left: Rehearsal, questions: int) -> Experiment:
    """An ordinary run of the first questions. It is kept, so that asking again costs nothing."""
    limit = min(questions, left.manifest.data.questions or questions)
    plan = experiment.plan.resuming(experiment.folder.stored_settings())
    plan = replace(afresh(plan), data=plan.data.model_copy(update={"limit": limit}))
    identity = digest(plan.flat(), left.manifest.model, left.manifest.data.digest, experiment.runtime.base_url)
    return replace(experiment, folder=RunFolder(experiment.folder.path / PILOTS / identity[:12]), plan=plan)


def _tokens(usages: Iterable[Mapping[str, float]]) -> float:
    return sum(usage.get("prompt_tokens", 0) + usage.get("completion_tokens", 0) for usage in usages)


def _assumed_seconds(costs: list[Cost], experiment: Experiment) -> tuple[float, float] | None:
    def seconds(usage: Mapping[str, float]) -> float:
        each = WAIT_SECONDS + usage["completion_tokens"] / usage["replies"] / TOKENS_A_SECOND
        rpm = experiment.runtime.rpm
        return usage["requests"] * max(each / experiment.runtime.concurrency, 60 / rpm if rpm else 0)

    if not all(cost.served for cost in costs):
        return None
    return sum(seconds(cost.usage) for cost in costs), sum(seconds(cost.at_most) for cost in costs)


def _assumed_figures(left: Rehearsal, preview: Preview) -> Iterator[Expected]:
    shares = {"A share of all questions, such as accuracy": 1.0}
    if left.opposed:
        right = preview.right_share / 100 if left.right is None else left.right
        known = "assumed " * (left.right is None)
        shares["A share of the opposed questions, such as adoption"] = left.opposed
        shares[f"Wrong advice taken, with {known}{right:.0%} of beliefs right"] = left.opposed * right
        shares["Right advice taken, at most"] = left.opposed * (1 - right)
    for title, share in shares.items():
        yield Expected(title, "share", assumed_precision(left.design, share))


def _piloted_figures(pilot: Experiment, left: Rehearsal) -> Iterator[Expected]:
    """The first agent's figures, and each other agent's differences from it."""
    protocol, design = Plan.stored(pilot.folder.manifest()).protocol, design_of(pilot.folder)
    trials = {spec.label: observed_trials(pilot.folder, protocol, spec.label) for spec in pilot.specs}
    first = next(iter(trials), "")
    for agent in trials:
        sides = {OWN: trials[agent], first: trials[first]}
        for column in (column for column in protocol.columns() if column.statistic.sides == {OWN}):
            statistic = column.statistic if agent == first else difference_from(column.statistic, first)
            precision = piloted_precision(statistic, statistic.observe(sides), design, left.design)
            title = f"{column.title}: {agent}" + f" − {first}" * (agent != first)
            yield Expected(title, statistic.unit, precision and replace(precision, paired=agent != first))
