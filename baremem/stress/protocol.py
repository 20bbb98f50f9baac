"""The stress streams as a protocol."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from baremem.simulated_model import is_simulated
from baremem.streams import FEW_QUESTIONS, OVERALL, SOLO, StreamProtocol
from baremem.stress.building import build_streams
from baremem.stress.charts import course_charts
from baremem.stress.figures import MINUS_SOLO, WINDOW, course
from baremem.stress.oracle import oracle_trials
from baremem.stress.settings import StressSettings
from kairos.agents.own_votes import BASELINE
from kairos.agents.reader import Reader
from kairos.core.blocks import Alert, Block, Cell, percent
from kairos.core.breakdown import Breakdown, Column
from kairos.core.protocol import Summaries
from kairos.core.session import Session
from kairos.metrics.intervals import direction
from kairos.metrics.measures import ACCURACY, CALLS, Contrast, Sides, Statistic, lead
from kairos.records.episode import Episode
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.reports.tables import agent_table
from kairos.reports.wording import points
from kairos.runs.summaries import by_agent
from kairos.storage.folder import RunFolder

_SMALL_MODEL_ROUNDS, _ROUNDS = 48, 60
_REGRET = Contrast("regret", "Regret, in points below the oracle", ACCURACY.of("oracle"), ACCURACY)


class Stress(StreamProtocol[StressSettings]):
    """Play agents through betrayal, blackout, drift, churn, collusion and specialists, under feedback that is late,
    sparse, wrong or absent, and write the report. Try --model simulated. --limit is the length of a stream."""

    title = "Stress streams"
    settings_type = StressSettings
    default_agents = (SOLO, "peers", "ecl-explicit", "baremem", "baremem-adaptive")
    blind_by = "case"
    baselines = SOLO, "baremem", BASELINE
    default_out = "stress"

    def default_limit(self, reader: Reader) -> int:
        return _SMALL_MODEL_ROUNDS if reader.layout.readout == "score" and not is_simulated(reader.model) else _ROUNDS

    def agents_for(self, served: bool) -> tuple[str, ...]:
        return (SOLO, "peers", "ecl-explicit", "baremem-adaptive-served") if served else self.default_agents

    def episodes(self, session: Session) -> Iterable[Episode]:
        return build_streams(session, self.settings)

    def references(self, baselines: Sides) -> Sides:
        return {**baselines, "oracle": oracle_trials(baselines[SOLO])} if SOLO in baselines else baselines

    def breakdowns(self) -> list[Breakdown]:
        oracle = "The oracle weighs the peers and the model's own answer by their true reliabilities in that round."
        sizes = f"Each case has {len(self.facts['seeds'])} stream(s) of {self.facts['length']} rounds."
        return [
            replace(self._by_case([OVERALL], sizes), in_terminal=True),
            self._by_case([MINUS_SOLO, lead(ACCURACY, "baremem"), lead(ACCURACY, BASELINE), CALLS]),
            self._by_case([_REGRET], oracle),
        ]

    def _by_case(self, statistics: Sequence[Statistic], note: str = "") -> Breakdown:
        title, cases = "simulated central model" * self.facts["simulated"], {name: name for name in self.facts["cases"]}
        return Breakdown(
            title, statistics, "case", ("scenarios",), cases, keeps_empty=False, compares_agents=True, note=note
        )

    def columns(self) -> list[Column]:
        """One for each scenario, under the first feedback regime that it was played with."""
        firsts = {case["scenario"]: name for name, case in reversed(self.facts["cases"].items())}
        return [
            self._by_case([]).column(OVERALL, name, name.capitalize())
            for name in self.facts["cases"]
            if name in firsts.values()
        ]

    def complete(self, summary: Summary, sides: Sides, folder: RunFolder) -> None:
        cases: defaultdict[object, dict[str, list[Trial]]] = defaultdict(lambda: {side: [] for side in sides})
        for side, trials in sides.items():
            for trial in trials:
                cases[trial.condition["case"]][side].append(trial)
        for name, figures in summary.at("scenarios").tree.items():
            case = self.facts["cases"][name]
            figures["scenario"] = case["scenario"]
            figures |= course(cases[name], list(case["events"].values()), self.facts["length"], self.stream_count())

    def overview(self, folder: RunFolder, summaries: Summaries) -> Summary:
        scenarios = {name: by_agent(summaries, "scenarios", name) for name in self.facts["cases"]}
        return Summary({"scenarios": scenarios, "build": self.facts})

    def verdict(self, summary: Summary) -> str:
        leads = {name: summary.figure("scenarios", name, "minus_solo") for name in self.facts["cases"]}
        if not (leads := {name: figure for name, figure in leads.items() if figure["value"] is not None}):
            return ""
        ways = {name: direction(figure, tests=len(leads)) for name, figure in leads.items()}
        worse = [f"{name}, by {points(leads[name])}" for name, way in ways.items() if way < 0]
        return (
            f"Allowing for their number, it is clearly better than answering alone in {[*ways.values()].count(1)} "
            f"of {len(ways)} cases, and clearly worse in {len(worse)}{': ' * bool(worse)}{'; '.join(worse)}."
        )

    def warnings(self) -> list[str]:
        simulated, texts = self.facts["simulated"], super().warnings()
        if simulated:
            texts.append(
                "The central model is simulated. These figures test the agents' rules, not any language model."
            )
        # A real model's seeds repeat its questions, so more of them are no cure.
        streams, cure = (len(self.facts["seeds"]), "--limit or --seeds") if simulated else (1, "--limit")
        if (questions := self.facts["length"] * streams) < FEW_QUESTIONS:
            texts.append(f"With {questions} questions in each case the intervals are wide. Raise {cure}.")
        return texts

    def extra_blocks(self, folder: RunFolder, summaries: Summaries) -> Iterator[Block]:
        def worst(summary: Summary, case: str) -> Cell:
            return percent(summary.figure("scenarios", case, "worst_window"), signed=True)

        cases = {name: name for name in self.facts["cases"]}
        if SOLO not in summaries:
            yield Alert("Add --agent solo: the worst window, the recovery and the regret are measured against it.")
        yield from course_charts(summaries, self.facts["cases"], self.settings)
        note = "Where nothing happens, these are the stream's first rounds."
        yield agent_table(
            f"The {WINDOW} or so rounds after the first event, in points above answering alone",
            cases,
            summaries,
            worst,
            note,
        )
        note = "Until it is level with answering alone. n counts streams."
        eventful = {name: name for name, case in self.facts["cases"].items() if case["events"]}
        yield agent_table("Rounds to recover from the first event", eventful, summaries, recovery_cell, note)


def recovery_cell(summary: Summary, case: str) -> Cell | None:
    if not (figure := summary.at("scenarios", case, "recovery").tree):
        return None
    value, low, high = (
        f">{figure['within']}" if figure[key] is None else str(figure[key]) for key in ("value", "low", "high")
    )
    return Cell("no clear loss" if value == "0" else value, f"[{low}, {high}] n={figure['n']}", figure["value"])
