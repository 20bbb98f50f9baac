"""Print forecasts."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta

from kairos.core.blocks import Alert, Block, Row, Table, Verdict
from kairos.metrics.precision import BLOCK_CORRELATION
from kairos.models.dry import REPLY_TOKENS, THINKING_TOKENS
from kairos.models.prices import dollars
from kairos.planning.forecast import TOKENS_A_SECOND, Cost, Expected, Forecast
from kairos.planning.settings import Preview
from kairos.reports.spending import spending_sentences
from kairos.reports.terminal import print_blocks


def print_prompts(forecast: Forecast) -> None:
    for title, prompt in forecast.rehearsal.prompts.items():
        print(f"{title}, with invented earlier answers:\n")
        print("\n".join(f"[{message.role}]\n{message.content}\n" for message in prompt.messages))


def print_forecasts(forecasts: Sequence[Forecast], preview: Preview) -> None:
    costs = [cost for each in forecasts for cost in each.costs]
    blocks: list[Block] = [_precision_table(each, preview.detect) for each in forecasts if each.figures]
    blocks += [cost_table(costs), *map(Verdict, _sentences(forecasts, costs))]
    blocks += map(Alert, dict.fromkeys(text for each in forecasts for text in each.rehearsal.warnings))
    notes = (note for each in forecasts for run in (each.rehearsal.manifest, each.pilot) if run for note in run.notes)
    for note in dict.fromkeys(notes):
        print(f"Note: {note}")
    print_blocks(blocks)


def cost_table(costs: Sequence[Cost]) -> Table:
    rows: list[Row] = [
        [
            cost.model,
            *(_span(f"{each.get(key, 0):,.0f}" for each in (cost.usage, cost.at_most)) for key in _COUNTS),
            str(cost.price or ("unknown" if cost.served else "local")),
            _money([cost]) if cost.price else "",
        ]
        for cost in costs
    ]
    return Table("The work that is left", ["Model", *_COUNTS.values(), "Price", "Cost"], rows, in_terminal=True)


_COUNTS = {"requests": "Requests", "prompt_tokens": "Prompt tokens", "completion_tokens": "Reply tokens"}


def _sentences(forecasts: Sequence[Forecast], costs: Sequence[Cost]) -> Iterator[str]:
    pilots = [each.pilot for each in forecasts if each.pilot]
    if not costs:
        yield "Every reply that this needs is saved, so it will cost nothing."
    if priced := [cost for cost in costs if cost.price]:
        yield f"This will cost about {_money(priced)}."
    if unpriced := dict.fromkeys(cost.model for cost in costs if cost.served and not cost.price):
        yield f"No price is known for {', '.join(unpriced)}. Give --price, or price= among a model's options."
    if any(each.seconds is None for each in forecasts):
        yield "Only a pilot can time a local model."
    elif costs:
        ends = (sum(each.seconds[end] for each in forecasts if each.seconds) for end in (0, 1))
        yield f"It will take about {_span(str(timedelta(seconds=round(each))) for each in ends)} (h:mm:ss)."
    if any(cost.at_most != cost.usage for cost in costs):
        yield "The higher figures hold if a server ignores `n`, so that every sample is a request of its own."
    for each in pilots:
        yield from (f"In a pilot of {each.data.questions} questions, {text}" for text in spending_sentences(each))
    if any(not cost.measured for cost in costs):
        yield (
            f"Replies are assumed to take {REPLY_TOKENS} tokens, or {THINKING_TOKENS:,} with --thinking, and a server "
            f"to write {TOKENS_A_SECOND} a second. "
            + ("The pilot got no counts from a server." if pilots else "--pilot 40 measures all this.")
        )
    if not pilots:
        yield (
            f"The intervals are those of a share near 50%, with a correlation of {BLOCK_CORRELATION} within a block. "
            "Nothing was sent to a model and nothing was written."
        )


def _precision_table(forecast: Forecast, wanted: float) -> Table:
    design = forecast.rehearsal.design
    title = f"What {forecast.name} can detect, with {design.questions:,} questions in {design.clusters:,} blocks"
    columns = ["", "95% interval", "Detects (80% power)", f"Questions for {wanted:g} pt"]
    return Table(title, columns, [_precision_row(each, wanted) for each in forecast.figures], in_terminal=True)


def _precision_row(expected: Expected, wanted: float) -> Row:
    if not (precision := expected.precision):
        return [expected.title, "too few in the pilot", "", ""]
    if expected.unit == "number":
        return [expected.title, f"±{precision.reach:.2f}", f"{precision.detectable:.2f}", ""]
    needed = precision.needed(wanted / 100)
    more = f"{needed:,}" if needed else "needs more phrasings or streams"
    return [expected.title, f"±{100 * precision.reach:.1f} pt", f"{100 * precision.detectable:.1f} pt", more]


def _money(costs: Sequence[Cost]) -> str:
    ends = [[cost.price.of(usage) for usage in (cost.usage, cost.at_most)] for cost in costs if cost.price]
    return _span(dollars(sum(end)) for end in zip(*ends, strict=True))


def _span(ends: Iterable[str]) -> str:
    return " to ".join(dict.fromkeys(ends))
