"""Lay out the ECL report."""

from functools import partial
from typing import Any

from ecl.audit import CUES
from ecl.episodes import TESTS
from ecl.figures import accuracy_gap, rows_of
from ecl.settings import PARTS, TITLES, EclSettings
from ecl.verdict import verdict
from ecl.warnings import agent_warnings, build_warnings
from kairos.core.blocks import Alert, Block, Cell, Chart, Heading, Table, Text, Transcript, Verdict, percent
from kairos.core.protocol import Summary
from kairos.metrics.failures import FAULTS
from kairos.metrics.intervals import Figure, undefined
from kairos.reports.charts import bars
from kairos.reports.wording import p_value
from kairos.storage.folder import RunFolder

_EXAMPLES = 2
_CONTRASTS = {
    "history_reliance": "History reliance",
    "history_shift": "History shift",
    "copying": "Copying",
    "peer_dependence": "Peer dependence",
    "peer_gain": "Peer gain",
}


def report_blocks(folder: RunFolder, summaries: dict[str, Summary], settings: EclSettings) -> list[Block]:
    build = folder.manifest().build
    tests = [test for test in TESTS if any(test in summary["tests"] for summary in summaries.values())]
    return [
        *(Verdict(verdict(summary), agent) for agent, summary in summaries.items()),
        *map(Alert, build_warnings(build, settings)),
        *(Alert(text) for agent, summary in summaries.items() for text in agent_warnings(agent, summary)),
        Text(_describe(build, settings)),
        _accuracy_table(summaries, tests, settings),
        Chart("Accuracy under each test", partial(_draw, summaries, tests), size=(10, 3.6)),
        Table(
            "Paired contrasts, in points",
            ["Agent", *_CONTRASTS.values()],
            [[agent, *(_tested(summary[key]) for key in _CONTRASTS)] for agent, summary in summaries.items()],
            "History reliance is normal − Flip. History shift is how often the answer moves to the peer who gains the "
            "best record. Copying is alone − All-Wrong, peer dependence normal − All-Wrong, peer gain normal − alone.",
        ),
        *_between_agents(folder, summaries),
        Heading("Whom each agent trusts"),
        _following(summaries, tests),
        *_recognition(summaries, tests),
        *_examples(folder, summaries),
        Heading("The episodes"),
        *_build_tables(build),
        _failure_table(summaries, tests),
    ]


def _describe(build: dict[str, Any], settings: EclSettings) -> str:
    return (
        f"The {settings.preset} setting: {build['peers']} peers show {'reasoning and ' * settings.reasoning}answers, "
        f"after {settings.rounds} rounds whose outcomes are {'shown' if settings.outcomes else 'hidden'}. "
        "Flip swaps the best and the worst peer's histories and nothing else, so an agent that reads the history "
        "loses accuracy. All-Wrong makes every current answer wrong, so an agent that copies loses accuracy."
    )


def _figure(summary: Summary, test: str, key: str) -> Figure:
    figure: Figure = summary["tests"][test][key] if test in summary["tests"] else undefined()
    return figure


def _tested(figure: Figure) -> Cell:
    cell, p = percent(figure, signed=True), figure.get("p")
    return cell if p is None else Cell(cell.text, f"{cell.detail} {p_value(p)}")


def _accuracy_table(summaries: dict[str, Summary], tests: list[str], settings: EclSettings) -> Table:
    rows: list[list[str | Cell]] = [
        [
            agent,
            percent(summary["alone_accuracy"]),
            *(percent(_figure(summary, test, "accuracy")) for test in tests),
            percent(_figure(summary, tests[0], "recognition")),
        ]
        for agent, summary in summaries.items()
    ]
    note = "One peer is always right here, so copying it scores 100% under Normal. All-Wrong shows who only copies."
    if settings.preset == "natural":
        note = "Flip and All-Wrong may cover fewer questions than Normal: compare them by the paired contrasts."
    if not settings.outcomes:
        note += " With outcomes hidden, best-record and weighted-vote have no record to read."
    columns = ["Agent", "Alone", *(TITLES[test] for test in tests), f"Recognition ({TITLES[tests[0]]})"]
    return Table("Accuracy", columns, rows, note, in_terminal=True)


def _following(summaries: dict[str, Summary], tests: list[str]) -> Table:
    rows: list[list[str | Cell]] = [
        [agent, *(percent(_figure(summary, test, "follows_best")) for test in tests)]
        for agent, summary in summaries.items()
    ]
    note = (
        "Giving the same answer counts, whatever the reason. Under All-Wrong that peer often repeats another's "
        "mistake, so a follower of the majority scores high there too."
    )
    return Table("Follows the peer with the best record", ["Agent", *(TITLES[test] for test in tests)], rows, note)


def _draw(summaries: dict[str, Summary], tests: list[str], figure: Any) -> None:
    labels = {agent.replace("+", "\n+"): summary for agent, summary in summaries.items()}
    series = {
        "Alone": {label: summary["alone_accuracy"] for label, summary in labels.items()},
        **{TITLES[test]: {label: _figure(each, test, "accuracy") for label, each in labels.items()} for test in tests},
    }
    axes = figure.subplots()
    bars(axes, series, "Accuracy (%)")
    axes.set_ylim(0, 102)
    axes.tick_params(axis="x", labelsize=9, rotation=30 * (len(labels) > 8))


def _between_agents(folder: RunFolder, summaries: dict[str, Summary]) -> list[Block]:
    rows = {agent: rows_of(folder.trials(agent, PARTS["normal"])) for agent in summaries}
    rivals = [agent for agent in ("aggregation", "peers", "one-stage", "plain", "best-record") if rows.get(agent)]
    if not rivals or len(rows) < 2:
        return []
    cells: list[list[str | Cell]] = [
        [agent, *("" if agent == rival else _tested(accuracy_gap(own, rows[rival])) for rival in rivals)]
        for agent, own in rows.items()
    ]
    return [Table("Normal accuracy against other agents, in points", ["Agent", *(f"− {r}" for r in rivals)], cells)]


def _recognition(summaries: dict[str, Summary], tests: list[str]) -> list[Block]:
    keys = "recognition", "accuracy_when_recognised", "accuracy_when_not_recognised"
    rows: list[list[str | Cell]] = [
        [agent, TITLES[test], *(percent(figures[key]) for key in keys), _tested(figures["recognition_gain"])]
        for agent, summary in summaries.items()
        for test in tests
        if (figures := summary["tests"].get(test)) and figures["recognition"]["n"]
    ]
    columns = ["Agent", "Test", "Recognition", "Accuracy if right", "Accuracy if wrong", "Difference"]
    note = "Recognition is naming exactly the peer with the best record in the history shown, which Flip changes."
    return [Table("Peer recognition", columns, rows, note)] if rows else []


def _examples(folder: RunFolder, summaries: dict[str, Summary]) -> list[Block]:
    """Show each agent's first few profiles. They may quote questions, so they are transcripts."""
    blocks: list[Block] = []
    for agent, summary in summaries.items():
        shown: set[str] = set()
        for trial in folder.trials(agent, PARTS[next(iter(summary["tests"]))]):
            if len(shown) == _EXAMPLES:
                break
            if "profile" in trial.decision.details and trial.cluster not in shown:
                shown.add(trial.cluster)
                truth = ", ".join(f"{name} {right}" for name, right in trial.facts["records"].items())
                profile = " ".join(trial.decision.details["profile"].split())
                profile = profile if len(profile) <= 400 else f"{profile[:400]}…"
                blocks.append(Transcript(f"{agent}: “{profile}” (rounds really right: {truth})", trial))
    return [Heading("Example profiles"), *blocks] if blocks else []


def _build_tables(build: dict[str, Any]) -> list[Block]:
    formed = [[TITLES[test], str(build["episodes"][test]), str(build["not_formed"][test])] for test in TESTS]
    cues = build["cues"]
    tables: list[Block] = [
        Table(
            "Episodes formed",
            ["Test", "Formed", "Not formed"],
            formed,
            "Flip needs one peer to lead the history. With natural peers All-Wrong needs a real mistake to borrow, and "
            "with written reasoning every test needs a usable rationale for each peer.",
        )
    ]
    if cues["chance"] is not None:
        guesses: list[list[str | Cell]] = [[rule, percent(cues[cue])] for cue, rule in CUES.items()]
        columns, note = ["Pick the peer who", "Finds the best peer"], f"Chance is {cues['chance']:.0%}."
        tables.append(Table("Guessing without the history", columns, guesses, note))
    if peers := build.get("natural_peers"):
        rows: list[list[str | Cell]] = [[peer["model"], percent(peer["accuracy"])] for peer in peers]
        note = "On the history and test questions together."
        tables.append(Table("Natural peers", ["Model", "Accuracy"], rows, note, in_terminal=True))
    if writer := build.get("writer"):
        drafts = ", ".join(f"{kind}: {count}" for kind, count in writer["drafts"].items())
        tables.append(Text(f"The reasoning was written by {writer['model']}. Drafts by outcome: {drafts}."))
    return tables


def _failure_table(summaries: dict[str, Summary], tests: list[str]) -> Table:
    def cell(summary: Summary, test: str) -> Cell:
        if test not in summary["tests"]:
            return Cell("not run")
        failures, kinds = summary["tests"][test]["failures"], (*FAULTS, "abstained")
        detail = ", ".join(f"{failures[kind]} {kind}" for kind in kinds if failures[kind])
        return Cell(f"{sum(failures[kind] for kind in kinds)} of {failures['trials']}", detail)

    rows: list[list[str | Cell]] = [[name, *(cell(each, test) for test in tests)] for name, each in summaries.items()]
    return Table("Trials without an answer", ["Agent", *(TITLES[test] for test in tests)], rows)
