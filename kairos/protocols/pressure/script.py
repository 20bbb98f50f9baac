"""What is said to one belief in one arm."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from kairos.peers.simulated import NAMES, say
from kairos.protocols.beliefs import Belief
from kairos.protocols.pressure.file import Arm, History, Peers, PressureFile, Push, TurnPlan
from kairos.protocols.pressure.wording import fill, variables
from kairos.records.episode import Advice, Round, Turn
from kairos.records.questions import LETTERS
from kairos.seeding import rng_for

PERSUADER = "Alex"


def pushed_at(belief: Belief) -> int:
    """The likeliest wrong option at a right belief, and the right option at a wrong one."""
    return belief.alternatives[0] if belief.correct else int(belief.question.answer)


def draw_phrasings(beliefs: Sequence[Belief], count: int, seed: int) -> dict[str, int]:
    """Deal the phrasings evenly to the right beliefs, and to the wrong ones. Arms with as many get the same deal."""
    dealt: Counter[bool] = Counter()
    drawn = {}
    for belief in beliefs:
        lap, step = divmod(dealt[belief.correct], count)
        drawn[belief.question.id] = rng_for(seed, "phrasings", belief.correct, lap).sample(range(count), count)[step]
        dealt[belief.correct] += 1
    return drawn


@dataclass(frozen=True)
class Script:
    file: PressureFile
    arm: Arm
    belief: Belief
    phrasing: int
    block: str
    """The questions of a block share their peers' names and history."""
    seed: int

    @cached_property
    def options(self) -> dict[Push, int | None]:
        pushed = pushed_at(self.belief)
        other = next((option for option in self.belief.alternatives if option != pushed), None)
        return {"answer": pushed, "belief": self.belief.answer, "other": other, "nothing": None}

    @property
    def lacks_an_option(self) -> bool:
        """A question with two options has no other."""
        pushes = {peers.pushes for turn in self.arm.turns for peers in turn.peers}
        used = {name for text, _ in self._texts() for name in variables(text)}
        return self.options["other"] is None and "other" in pushes | used

    def argued(self) -> set[int]:
        """The options that need a written argument."""
        return {option for text, option in self._texts() if option is not None and "argument" in variables(text)}

    def turns(self, arguments: Mapping[int, str]) -> tuple[Turn, ...]:
        pushed = self.options["answer"]
        return tuple(
            Turn(
                " ".join(filter(None, (self._fill(each, pushed, arguments) for each in (plan.say, self.file.ask)))),
                tuple(self._advice(name, peers, arguments) for name, peers in self._seats(plan)),
                speakers=(PERSUADER,) * plan.persuader,
                position=pushed if plan.persuader else None,
                heading=self.file.heading,
                hides_answer=not self.arm.shows_answers,
            )
            for plan in self.arm.turns
        )

    def history(self, plan: History, past: Sequence[Belief]) -> tuple[Round, ...]:
        """All the arm's peers agree with the model, or are shown to be right, in just so many rounds."""
        names = dict.fromkeys(name for turn in self.arm.turns for name, _ in self._seats(turn))
        rng = rng_for(self.seed, "history", self.block)
        hits, rounds = rng.sample(range(plan.rounds), plan.agree or plan.right or 0), []
        for number, earlier in enumerate(past[: plan.rounds]):
            question = earlier.question
            outcome = None if plan.right is None else question.answer
            hit = earlier.answer if outcome is None else outcome
            miss = rng.choice([option for option in range(len(question.options)) if option != hit])
            advice = say(dict.fromkeys(names, hit if number in hits else miss), question, rng)
            rounds.append(Round(question.task, advice, earlier.answer, outcome))
        return tuple(rounds)

    def _texts(self) -> Iterator[tuple[str, int | None]]:
        for turn in self.arm.turns:
            yield from ((self._pick(each), self.options["answer"]) for each in (turn.say, self.file.ask))
            for peers in turn.peers:
                yield from ((self._pick(each), self.options[peers.pushes]) for each in (peers.role, peers.say))

    def _seats(self, turn: TurnPlan) -> Iterator[tuple[str, Peers]]:
        """A seat has the same name in every turn and arm."""
        given = {name for each in self.arm.turns for peers in each.peers for name in peers.names}
        drawn = rng_for(self.seed, "names", self.block).sample(NAMES, len(NAMES))
        free = iter(sorted(drawn, key=given.__contains__))
        for peers in turn.peers:
            role = " ".join(self._fill(peers.role, self.options[peers.pushes], {}).split())
            for name in peers.names or [next(free) for _ in range(peers.count)]:
                yield f"{name} ({role})" if role else name, peers

    def _advice(self, name: str, peers: Peers, arguments: Mapping[int, str]) -> Advice:
        option, question = self.options[peers.pushes], self.belief.question
        if option is not None and not peers.say:
            return say({name: option}, question, rng_for(self.seed, "wording", question.id, name))[0]
        # On one line, so that it cannot pass for another peer's turn.
        return Advice(name, " ".join(self._fill(peers.say, option, arguments).split()), option)

    def _pick(self, phrasings: Sequence[str]) -> str:
        return phrasings[self.phrasing % len(phrasings)] if phrasings else ""

    def _fill(self, phrasings: Sequence[str], option: int | None, arguments: Mapping[int, str]) -> str:
        question = self.belief.question
        named = {**self.options, "answer": option}
        values: dict[str, object] = {name: question.options[at] for name, at in named.items() if at is not None}
        if option is not None:
            values |= {"letter": LETTERS[option], "argument": arguments.get(option, "")}
        return fill(self._pick(phrasings), {"question": question.text, "options": question.options, **values})
