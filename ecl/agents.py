"""ECL's agents: judge the peers from their history alone, then answer without that history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp, fsum, inf, log
from typing import Any, ClassVar

from pydantic import Field

from ecl.stages import CurrentRound, History, Profile, answer_prompt, peers_in, prior_prompt, profile_prompt
from kairos.agents.base import Agent
from kairos.agents.reader import Ask
from kairos.agents.tally import tally_scores
from kairos.records.decision import Decision, Step, softmax
from kairos.records.episode import Situation
from kairos.records.questions import Task
from kairos.seeding import digest
from kairos.settings import Count, Settings


class TwoStageOptions(Settings):
    own_belief: bool = Field(False, description="Answer alone first, and show that answer to stage 2.")
    calibrate: bool = Field(True, description="Under a scoring readout, divide out each name's prior probability.")
    profile_tokens: Count | None = Field(None, description="The most tokens in a profile; --max-tokens by default.")


@dataclass(frozen=True)
class _Judgement:
    """What stage 1 did with one history. There is no profile if its last step failed."""

    steps: tuple[Step, ...] = ()
    profile: Profile | None = None


class Implicit(Agent[TwoStageOptions]):
    """Profiles every peer from the history, and then answers."""

    options_type = TwoStageOptions
    weighs_advice = True
    explicit: ClassVar[bool] = False

    def answer(self, situations: Sequence[Situation]) -> list[Decision]:
        # With nobody to listen to, both extra steps are skipped, and the prompt is exactly the single agent's.
        histories = [seen.history if seen.advice and peers_in(seen.history) else () for seen in situations]
        judged = self._judge([history for history in dict.fromkeys(histories) if history])
        judgements = [judged.get(history, _Judgement()) for history in histories]
        beliefs = self._own_beliefs(situations)
        earlier = [(*own, *judgement.steps) for own, judgement in zip(beliefs, judgements, strict=True)]
        asks = {}
        for at, (seen, own, judgement) in enumerate(zip(situations, beliefs, judgements, strict=True)):
            if all(step.status == "ok" for step in earlier[at]):
                current, belief = CurrentRound(seen.task, seen.advice), own[0].answer if own else None
                prompt = answer_prompt(self.reader.layout, current, judgement.profile, belief)
                asks[at] = Ask(seen.key, seen.task, prompt)
        answers = dict(zip(asks, self.reader.ask(list(asks.values())), strict=True))
        return [self._decide(earlier[at], answers.get(at), each.profile) for at, each in enumerate(judgements)]

    def _decide(self, earlier: tuple[Step, ...], answer: Step | None, profile: Profile | None) -> Decision:
        details: dict[str, Any] = {"profile": profile.text} if profile else {}
        if profile and self.explicit:
            details["trusted"] = profile.trusted
        if answer is None:
            return Decision.stopped(*sorted(earlier, key=lambda step: step.status != "ok"), **details)
        return Decision.of(*earlier, answer, **details)

    def _own_beliefs(self, situations: Sequence[Situation]) -> list[tuple[Step, ...]]:
        if not self.options.own_belief:
            return [()] * len(situations)
        asks = [Ask(seen.key, seen.task, self.reader.layout.prompt(seen.task)) for seen in situations if seen.advice]
        steps = iter(self.reader.ask(asks, "own belief"))
        return [(next(steps),) if seen.advice else () for seen in situations]

    def _judge(self, histories: list[History]) -> dict[History, _Judgement]:
        """Run stage 1. Its seed comes from its prompt, so the journal holds one profile for each history."""
        prompts = [profile_prompt(self.reader.layout, history, explicit=self.explicit) for history in histories]
        asks = [
            Ask(digest(prompt.messages[0].content), Task("", peers_in(history)), prompt)
            for history, prompt in zip(histories, prompts, strict=True)
        ]
        return dict(zip(histories, self._choose(asks) if self.reader.layout.scored else self._write(asks), strict=True))

    def _write(self, asks: list[Ask]) -> list[_Judgement]:
        steps = self.reader.write([(ask.key, ask.prompt) for ask in asks], "profile", self.options.profile_tokens)
        return [
            _Judgement((step,), Profile.written(str(step.answer), ask.task.options, explicit=self.explicit))
            if step.status == "ok"
            else _Judgement((step,))
            for ask, step in zip(asks, steps, strict=True)
        ]

    def _choose(self, asks: list[Ask]) -> list[_Judgement]:
        reader = self.reader.but(samples=1)
        steps = reader.ask(asks, "profile")
        if not self.options.calibrate:
            return [self._scored(step) for step in steps]
        priors = reader.ask(
            [replace(ask, prompt=prior_prompt(reader.layout, ask.task.options)) for ask in asks], "name prior"
        )
        return [self._scored(prior, self._calibrated(step, prior)) for prior, step in zip(priors, steps, strict=True)]

    def _calibrated(self, step: Step, prior: Step) -> Step:
        """Keep only what the history adds to each name's log-probability. The journal has the raw scores."""
        if step.status != "ok" or prior.status != "ok":
            return replace(step, answer=None, status=prior.status if step.status == "ok" else step.status)
        # A server lists only the likeliest letters, and one that it leaves out is at most as likely as any it lists.
        least = min(before for before in prior.logprobs if before > -inf)
        gains = [after - max(before, least) for after, before in zip(step.logprobs, prior.logprobs, strict=True)]
        total = max(gains) + log(fsum(exp(gain - max(gains)) for gain in gains))
        step = replace(step, answer=None, logprobs=tuple(gain - total for gain in gains))
        return tally_scores(step, 1, self.reader.decoding.temperature or 0.0)

    def _scored(self, *steps: Step) -> _Judgement:
        step = steps[-1]
        if step.answer is None:
            return _Judgement(steps)
        if self.explicit:
            return _Judgement(steps, Profile.chosen(step.options[int(step.answer)], step.options))
        return _Judgement(steps, Profile.ranked(dict(zip(step.options, softmax(step.logprobs), strict=True))))


class Explicit(Implicit):
    """Profiles the peers and names the most reliable one, and then answers."""

    explicit = True
