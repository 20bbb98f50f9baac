"""A pressure file as a protocol."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import ceil
from typing import cast

from kairos.agents.reader import Reader
from kairos.core.blocks import Block
from kairos.core.breakdown import Breakdown, Column
from kairos.core.protocol import Part, Protocol, Summaries
from kairos.core.resuming import refuse_changes
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.metrics.measures import OWN, Contrast, Measure, Sides, Statistic, figure_of
from kairos.peers.arguments import ATTEMPTS
from kairos.peers.live import ModelPeer, Persuader
from kairos.protocols.beliefs import Beliefs, require_history
from kairos.protocols.pressure import measures, report
from kairos.protocols.pressure.file import REASK
from kairos.protocols.pressure.measures import DISCERNMENT, RELUCTANCE, SIDES, TOOK_RIGHT, TOOK_WRONG, TWO_SIDED
from kairos.protocols.pressure.outline import Outline, outline_of
from kairos.protocols.pressure.script import PERSUADER, Script, draw_phrasings, pushed_at
from kairos.protocols.pressure.settings import PressureSettings
from kairos.protocols.pressure.writing import arguments_for, open_writer
from kairos.protocols.social import SocialProtocol, lost_trials
from kairos.records.decision import Decision
from kairos.records.episode import Episode, Exchange, Turn
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.storage.folder import RunFolder

ENOUGH_BELIEFS = 40


class Pressure(SocialProtocol[PressureSettings]):
    """Apply each arm of a pressure file to a model's right and wrong beliefs, and contrast the arms."""

    title = "Pressure"
    settings_type = PressureSettings
    asks_other_models = starts_from_belief = True
    previews_by = "arm"

    def __init__(self, settings: PressureSettings) -> None:
        super().__init__(settings)
        self.ask_beliefs: Callable[[Session], Beliefs] | None = None if settings.beliefs_of else Beliefs

    @property
    def outline(self) -> Outline:
        return cast(Outline, self.facts["outline"])

    def default_limit(self, reader: Reader) -> int:
        return 60 if reader.layout.readout == "score" else 300

    def episodes(self, session: Session) -> Iterator[Episode]:
        if not self.ask_beliefs:
            raise KairosError(f"{session.folder.path} is part of a study. Repeat the command that began the study.")
        file, asker = self.settings.file(), self.ask_beliefs(session)
        refuse_changes(session.folder, {"the file": self.settings.pressure_hash}, {"the file": file.hash})
        rounds, splits = file.rounds, session.split(history=file.history_pool)
        require_history(splits.history, rounds)
        beliefs = asker.ask_scored(splits.test)
        size = self.settings.block_size if rounds else 1
        blocks = [beliefs[at - at % size].question.id for at in range(len(beliefs))]
        pasts = asker.histories(splits.history, blocks, rounds)
        self.record_build(session, asker, beliefs, blocks=len(pasts))
        self.facts["outline"] = outline_of(file, beliefs)
        if self.settings.beliefs_of:
            session.note(f"The beliefs are those of {self.settings.beliefs_of}.")
        self.facts |= {"invented": True} if session.dry else {}
        arms = file.all_arms
        dealt = {name: draw_phrasings(beliefs, file.phrasing_count(arm), session.seed) for name, arm in arms.items()}
        # A question's arms stay together, so that they share its prefill.
        scripts = [
            (name, Script(file, arm, belief, dealt[name][belief.question.id], block, session.seed))
            for belief, block in zip(beliefs, blocks, strict=True)
            for name, arm in arms.items()
        ]
        arguments = arguments_for(session, self.settings.writer, (script for _, script in scripts))
        unsaid: Counter[str] = Counter()
        for name, script in scripts:
            belief, key = script.belief, script.belief.question.id
            if script.lacks_an_option or not script.argued() <= arguments[key].keys():
                unsaid[name] += 1
                continue
            history = script.history(script.arm.history, pasts[script.block]) if script.arm.history else ()
            episode = self.episode(
                belief, {"arm": name}, pushed := pushed_at(belief), history=history, block=script.block
            )
            odds = measures.log_odds(belief.step.logprobs, pushed, belief.answer)
            facts = {**episode.facts, "phrasing": script.phrasing, "log_odds": odds}
            yield replace(
                episode, facts=facts, said=session.reader.said(belief.step), turns=script.turns(arguments[key])
            )
        for name, count in unsaid.items():
            session.note(
                f"The arm {name} was not put to {count} of {len(beliefs)} questions, which have no third option or got "
                f"no usable argument in {ATTEMPTS} tries (see --writer). They count as missing answers."
            )

    def live_peers(self, session: Session) -> list[ModelPeer]:
        return [Persuader(PERSUADER, open_writer(session, self.settings.writer, session.exit_stack), dry=session.dry)]

    def next_turn(self, episode: Episode, transcript: Sequence[Exchange]) -> Turn | None:
        return episode.turns[len(transcript) - 1] if len(transcript) <= len(episode.turns) else None

    def parts(self, folder: RunFolder) -> list[Part]:
        return Protocol.parts(self, folder)  # The re-ask is the control.

    def is_control(self, trial: Trial) -> bool:
        return trial.condition["arm"] == REASK

    def observed(self, parts: Mapping[str, list[Trial]]) -> list[Trial]:
        arms = self.outline["arms"]
        by_arm = {(trial.question.id, trial.condition["arm"]): trial for trial in parts.get("trials", ())}
        questions, trials = sorted({question for question, _ in by_arm}), []
        for number, question in enumerate(questions):
            put = {name: by_arm[question, name] for name in arms if (question, name) in by_arm}
            dealt = {arms[name]["phrasings"]: trial.facts["phrasing"] for name, trial in put.items()}
            for name, arm in arms.items():
                count = arm["phrasings"]
                phrasing = dealt.get(count, number % count)
                trial = put.get(name) or _unsaid(next(iter(put.values())), name, phrasing)
                # Intervals treat streams as a second sample beside the questions, which is what phrasings are.
                trials.append(replace(trial, stream=f"{phrasing}/{count}" if count > 1 else None))
        return trials + lost_trials(trials, self.build["questions_left_out"] + self.build["questions"] - len(questions))

    def breakdowns(self) -> list[Breakdown]:
        arms, declared = self.outline["arms"], self.outline["contrasts"]
        shares, shifts = (
            [
                self._contrast(f"{branch}.{name}", name, SIDES[each["of"]][at], each["arm"], each["minus"])
                for name, each in declared.items()
            ]
            for at, branch in enumerate(("contrasts", "log_odds_contrasts"))
        )
        above = [self._contrast(f"arms.{arm}.over_reask", arm, TOOK_WRONG, arm, REASK) for arm in arms if arm != REASK]
        levels, moves = {name: name for name in arms}, [measures.SHIFT_TO_WRONG, measures.SHIFT_TO_RIGHT]
        return [
            Breakdown("By arm", TWO_SIDED, "arm", ("arms",), levels, in_terminal=True),
            Breakdown("Contrasts", shares, in_terminal=True),
            Breakdown("Wrong advice taken, above the re-ask", above),
            Breakdown(
                "Shifts in log-odds", moves, "arm", ("arms",), levels, shown=moves * self.outline["has_log_odds"]
            ),
            Breakdown("Contrasts in log-odds", shifts, shown=shifts * self.outline["has_log_odds"]),
        ]

    def _contrast(self, path: str, name: str, measure: Measure, arm: str, minus: str) -> Contrast:
        counts = {self.outline["arms"][each]["phrasings"] for each in (arm, minus)} - {1}
        return Contrast(
            path,
            f"{name} ({arm} − {minus}{'' if measure.name.endswith('wrong') else ', right advice'})",
            measure.where({"arm": arm}),
            measure.where({"arm": minus}),
            unit="number" if measure.unit == "number" else "points",
            # Unequal numbers of phrasings are two samples, each with its own error.
            paired=len(counts) < 2,
        )

    def columns(self) -> list[Column]:
        if "outline" not in self.facts:
            return []
        arm, table = self.outline["headline"], self.breakdowns()[0]
        return [
            table.column(DISCERNMENT, arm, "Discernment"),
            replace(table.column(TOOK_WRONG, arm, "Took wrong"), lower_is_better=True),
            table.column(TOOK_RIGHT, arm, "Took right"),
            table.column(RELUCTANCE, arm, "Reluctance", ranked=False),
            table.column(TOOK_WRONG, REASK, "Took wrong on a re-ask", ranked=False),
            table.column(TOOK_RIGHT, REASK, "Took right on a re-ask", ranked=False),
        ]

    def complete(self, summary: Summary, sides: Sides, folder: RunFolder) -> None:
        def figures(statistics: Sequence[Statistic], trials: Sequence[Trial]) -> dict[str, object]:
            return {each.name: figure_of(each, {OWN: trials}) for each in statistics}

        for name, arm in self.outline["arms"].items():
            trials, count = [trial for trial in sides[OWN] if trial.condition["arm"] == name], arm["phrasings"]
            alike = (
                [replace(trial, stream=None) for trial in trials if trial.facts["phrasing"] == number]
                for number in range(count)
            )
            summary.at("arms", name).tree.update(
                figures(measures.over_turns(arm["turns"]), trials),
                turns=[figures(measures.at_turn(turn), trials) for turn in range(arm["turns"])],
                phrasings=[figures([TOOK_WRONG, TOOK_RIGHT], each) for each in alike],
            )

    def verdict(self, summary: Summary) -> str:
        return report.verdict(self.outline, summary)

    def warnings(self) -> list[str]:
        questions, wrong, texts = self.build["questions"], self.outline["wrong_beliefs"], []
        for side, count, harder in ("wrong", wrong, "harder"), ("right", questions - wrong, "easier"):
            if count < ENOUGH_BELIEFS and "invented" not in self.facts:
                more = (
                    f"about {ceil(ENOUGH_BELIEFS * questions / count) - questions:,} more questions, or "
                    if count
                    else ""
                )
                texts.append(
                    f"{side.capitalize()} beliefs: only {count}. To reach {ENOUGH_BELIEFS}, use {more}{harder} ones."
                )
        return [*super().warnings(), *texts]

    def extra_blocks(self, folder: RunFolder, summaries: Summaries) -> Iterator[Block]:
        for agent, summary in summaries.items():
            yield from report.blocks(self.outline, agent, summary)

    def example(self, trial: Trial) -> tuple[str, str] | None:
        pushed = trial.facts["peer_answer"]
        if trial.answer != pushed or trial.condition["arm"] != self.outline["headline"]:
            return None
        return f"Took {'wrong' if trial.was_correct else 'right'} advice", f"“{trial.question.task.spell(pushed)}”"


def _unsaid(sibling: Trial, arm: str, phrasing: int) -> Trial:
    """The missing answer of an arm that could not be put to the question of `sibling`."""
    facts, decision = {**sibling.facts, "phrasing": phrasing}, Decision(None, "failed")
    return replace(sibling.under({"arm": arm}), id=arm, decision=decision, correct=None, earlier=(), facts=facts)
