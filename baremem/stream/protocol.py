"""BaRe-Mem's experiment as a protocol."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import get_args

from baremem.advisors import simulated_advisors
from baremem.pools.advice import pool_advisors
from baremem.pools.pool import Pool
from baremem.stream.building import Opinions, gather, misled_stream
from baremem.stream.calibration import calibration
from baremem.stream.charts import feedback_chart, memory_charts
from baremem.stream.settings import Stream, StreamSettings
from baremem.streams import FEW_QUESTIONS, OVERALL, SOLO, StreamProtocol
from kairos.agents.own_votes import BASELINE
from kairos.agents.reader import Reader
from kairos.core.blocks import Block, Table
from kairos.core.breakdown import Breakdown, Column
from kairos.core.protocol import Part, Summaries
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.metrics.intervals import direction
from kairos.metrics.measures import ACCURACY, CALLS, OWN, Measure, Sides, Statistic, lead
from kairos.questions.dataset import counted
from kairos.records.episode import Episode
from kairos.records.questions import Kind, Question
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.reports.wording import points
from kairos.runs.summaries import by_agent
from kairos.seeding import seed_for
from kairos.settings import require_episodes
from kairos.storage.folder import RunFolder

_SMALL_MODEL_QUESTIONS, _QUESTIONS = 30, 1000
_STANDING = {
    1: "beats answering alone",
    0: "cannot be told from answering alone, allowing for two tests",
    -1: "loses to answering alone",
}


def _remembers(trial: Trial) -> bool:
    return {"kappa", "gain"} <= trial.decision.details.keys()


_CONSULTATION = Measure(
    "consultation", "Questions answered by consulting", lambda t: t.decision.consulted, _remembers, needs_answer=False
)
_SHADOW = replace(
    _CONSULTATION,
    name="shadow",
    title="Shadow consultations (declined, but run so that the rule could learn)",
    value=lambda trial: trial.decision.steps[-1].stage == "shadow",
)
_TRUSTED_RIGHT = Measure(
    "trusted_right",
    "The most trusted advisor was right (where some were right and some wrong)",
    lambda trial: trial.decision.trusted in trial.facts["right"],
    among=lambda trial: _remembers(trial) and 0 < len(trial.facts["right"]) < len(trial.peers),
    needs_answer=False,
)


class Streams(StreamProtocol[StreamSettings]):
    """Play streams of questions under more and more misleading advice, and write the report."""

    title = "BaRe-Mem"
    settings_type = StreamSettings
    default_agents = (SOLO, "peers", "majority", "majority-own", "weighted-vote", "advisors-memory", "baremem", "trust")
    blind_by = "misleading"
    peer_settings = ("pool",)
    baselines = SOLO, "peers", BASELINE

    def default_limit(self, reader: Reader) -> int:
        return _SMALL_MODEL_QUESTIONS if reader.layout.readout == "score" else _QUESTIONS

    def episodes(self, session: Session) -> Iterator[Episode]:
        questions = session.split(kinds=get_args(Kind)).test
        seeds = [session.seed, *(seed_for("stream", session.seed, number) for number in range(1, self.settings.seeds))]
        seeds = seeds[: self.stream_count()] if "streams" in self.facts else seeds  # A rebuild keeps its number.
        kinds = len(self.settings.streams)
        require_episodes({"questions (--limit)": len(questions), "streams (--seeds)": len(seeds), "kinds": kinds})
        draws = self._opinions(session, questions, seeds)
        if not (count := len(draws[0])):
            raise KairosError(
                f"The advisors ({self.facts['advisors']}) have no answer to any of these questions. "
                "Give a --pool that was collected on this --data."
            )
        if count < len(questions):
            session.note(f"Left out {len(questions) - count:,} questions that the advisors have no answers to.")
        self.facts |= {"questions": count, "seeds": seeds, "streams": {}}
        for stream in self.settings.streams:
            episodes = [
                episode
                for number, (seed, opinions) in enumerate(zip(seeds, draws, strict=True))
                for episode in misled_stream(questions, opinions, stream, seed, number)
            ]
            answers = sum(len(episode.advice) for episode in episodes)
            self.facts["streams"][stream.name] = {
                "misleading_share": sum(len(episode.facts["misleading"]) for episode in episodes) / answers,
                "advice_accuracy": sum(len(episode.facts["right"]) for episode in episodes) / answers,
                "verified": sum(bool(episode.reveals) for episode in episodes) // len(seeds),
            }
            yield from episodes

    def _opinions(self, session: Session, questions: Sequence[Question], seeds: Sequence[int]) -> list[Opinions]:
        if self.settings.pool:
            advisors = pool_advisors(pool := Pool.existing(self.settings.pool))
            self.facts["advisors"] = f"{counted(len(advisors), 'advisor')} from the pool {pool.path.resolve().name}"
            return [gather(advisors, questions)] * len(seeds)
        self.facts["advisors"] = f"{self.settings.advisors} simulated advisors"
        session.note("The advisors are simulated: each gives the right answer with a set probability.")
        if len({question.category for question in questions}) == 1:
            session.note("These questions share one category, so the advisors' skills do not differ by domain.")
        drawn = partial(simulated_advisors, questions, self.settings.advisors, run_code=session.runtime.may_run)
        answerable = [each for each in questions if each.answer != ""]  # Some programs have only tests.
        return [gather(drawn(seed), answerable) for seed in seeds]

    def parts(self, folder: RunFolder) -> list[Part]:
        only = self.settings.only
        chosen = [stream for stream in self.settings.streams if not only or stream.name in only]
        return [
            Part(stream.part, _episodes(folder, stream), self.facts["questions"] * self.stream_count())
            for stream in chosen
        ]

    def observed(self, parts: Mapping[str, list[Trial]]) -> list[Trial]:
        return [
            trial.under({"stream": each.name}) for each in self.settings.streams for trial in parts.get(each.part, ())
        ]

    def breakdowns(self) -> list[Breakdown]:
        leads = [lead(ACCURACY, SOLO, "Points above answering alone, on the same questions"), lead(ACCURACY, "peers")]
        above_vote = lead(ACCURACY, BASELINE)
        sparse = {each.name: f"{each.feedback:g}% verified" for each in self.settings.feedback_streams}
        memory = [_CONSULTATION, _SHADOW, _TRUSTED_RIGHT]
        return [
            replace(self._by_ratio([OVERALL]), drawn=OVERALL, in_terminal=True),
            self._by_ratio([*leads, CALLS]),
            replace(self._by_ratio([_CONSULTATION]), drawn=_CONSULTATION, in_terminal=True),
            replace(self._by_ratio([above_vote]), shown=()),
            self._by_ratio([_SHADOW, _TRUSTED_RIGHT]),
            replace(
                self._by_ratio([OVERALL, CALLS, *leads, above_vote, *memory]),
                title=f"by feedback, with {self.settings.misleading[0]}% misleading advice",
                levels=sparse,
                shown=[OVERALL, above_vote] if len(sparse) > 1 else [],
            ),
        ]

    def _by_ratio(self, statistics: Sequence[Statistic]) -> Breakdown:
        levels = {stream.name: f"{stream.misleading}% misleading" for stream in self.settings.main_streams}
        return Breakdown("", statistics, "stream", ("streams",), levels, keeps_empty=False, compares_agents=True)

    def columns(self) -> list[Column]:
        ratios = self._by_ratio([])
        return [ratios.column(OVERALL, level, title) for level, title in ratios.levels.items()]

    def complete(self, summary: Summary, sides: Sides, folder: RunFolder) -> None:
        questions = {each.question.id: each.question for each in _episodes(folder, self.settings.streams[0])}
        for name, figures in summary.at("streams").tree.items():
            trials = [trial for trial in sides[OWN] if trial.condition["stream"] == name]
            figures["pending"] = sum(trial.never_put for trial in trials)
            if remembered := list(filter(_remembers, trials)):
                figures |= calibration(remembered, questions)
            else:
                del figures["consultation"], figures["shadow"], figures["trusted_right"]

    def overview(self, folder: RunFolder, summaries: Summaries) -> Summary:
        ratios = {each.name: by_agent(summaries, "streams", each.name) for each in self.settings.main_streams}
        feedback = {
            f"{each.feedback:g}": by_agent(summaries, "streams", each.name) for each in self.settings.feedback_streams
        }
        return Summary({"ratios": ratios, "feedback": feedback, "build": self.facts})

    def verdict(self, summary: Summary) -> str:
        played = [each.name for each in self.settings.main_streams if summary.has("streams", each.name, "minus_solo")]
        sentences = []
        for ratio in dict.fromkeys(played[:1] + played[-1:]):
            gain, consulted = (summary.figure("streams", ratio, key) for key in ("minus_solo", "consultation"))
            above = summary.figure("streams", ratio, f"minus_{BASELINE}")
            if gain["value"] is not None:
                standing = _STANDING[direction(gain, tests=2)]
                sentences.append(f"With {ratio}% misleading advice it {standing}: {points(gain)}.")
                sentences += (
                    [f"Its lead over {BASELINE} is {points(above)}."] if summary.has("baseline") and above["n"] else []
                )
                sentences += [f"It consults on {consulted['value']:.0%} of the questions."] if consulted["n"] else []
        return " ".join(sentences)

    def warnings(self) -> list[str]:
        if (count := self.facts["questions"]) >= FEW_QUESTIONS:
            return super().warnings()
        short = f"A stream of {count} questions shows only the memory's first steps. Raise --limit to measure it."
        return [*super().warnings(), short]

    def extra_blocks(self, folder: RunFolder, summaries: Summaries) -> Iterator[Block]:
        rows = [
            [name, f"{each['misleading_share']:.1%}", f"{each['advice_accuracy']:.1%}", f"{each['verified']:,}"]
            for name, each in self.facts["streams"].items()
        ]
        columns = ["Stream", "Answers really replaced", "Answers that are right", "Questions verified"]
        streams = counted(self.stream_count(), "stream")
        note = f"Each kind has {streams}, of {self.facts['questions']:,} questions and {self.facts['advisors']}."
        yield Table("The advice", columns, rows, note)
        yield from feedback_chart(summaries, self.settings)
        yield from memory_charts(folder, summaries, self.settings)


def _episodes(folder: RunFolder, stream: Stream) -> Iterator[Episode]:
    return (episode for episode in folder.episodes() if str(episode.stream).partition("/")[0] == stream.name)
