"""Make the streams. All cases share their questions and their dice, so they differ only by what the case changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby

from baremem.simulated_model import is_simulated
from baremem.stress.central import simulated_question, tempting_option
from baremem.stress.scenarios import SCENARIOS, Clock, Seat, honest_seats
from baremem.stress.settings import Case, StressSettings
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.protocols.peers import draw_names
from kairos.questions.settings import DataSettings
from kairos.records.episode import Advice, Episode, Reveal, Round
from kairos.records.questions import Question
from kairos.seeding import digest, rng_for
from kairos.storage.manifest import DataRecord

_SIMULATED_SEEDS = 3
_SHORTEST = 4
_TEMPTED = 0.25
"""The share of honest mistakes that go straight to the tempting option. The rest fall on any wrong one."""


@dataclass(frozen=True)
class _Dice:
    """All that is left to chance in one round. Lists are indexed by `Seat.name`."""

    question: Question
    key: str
    domain: int
    tempting: int
    luck: list[float]
    mistakes: list[int]
    places: list[float]
    shared_luck: float
    feedback: float
    false_outcome: int

    def answer(self, seat: Seat) -> int:
        if seat.colludes:
            return int(self.question.answer) if self.shared_luck < seat.skill else self.tempting
        return int(self.question.answer) if self.luck[seat.name] < seat.skill else self.mistakes[seat.name]


class _Window(tuple[Round, ...]):
    """Agents look situations up many times, and hashing every round each time would double a simulation's length."""

    @cached_property
    def _hash(self) -> int:
        return super().__hash__()

    def __hash__(self) -> int:
        return self._hash


def build_streams(session: Session, settings: StressSettings) -> Iterator[Episode]:
    simulated = is_simulated(session.reader.model)
    seeds = range(session.seed, session.seed + (settings.seeds or (_SIMULATED_SEEDS if simulated else 1)))
    questions = _simulated_questions(session, seeds) if simulated else _real_questions(session, seeds)
    clock, cases = _clock(len(questions[session.seed]), settings.event_at), settings.cases(simulated)
    session.note("The peers are simulated: each gives the right option's text with a set probability.")
    domains = {question.category for question in questions[session.seed]}
    if len(domains) == 1 and any(case.scenario == "specialists" for case in cases):
        session.note("These questions have one category, so the specialists scenario has one specialist.")
    if settings.delay >= clock.length - 1 and any(case.feedback == "delayed" for case in cases):
        session.note(f"With --delay {settings.delay}, no delayed outcome arrives in time. Lower it, or raise --limit.")
    session.manifest.build = {
        "simulated": simulated,
        "length": clock.length,
        "seeds": list(seeds),
        "cases": {case.name: {**vars(case), "events": SCENARIOS[case.scenario].timed(clock)} for case in cases},
    }
    for seed in seeds:
        rounds = _roll(questions[seed], settings.peers + 1, seed)
        for case in cases:
            yield from _stream(case, rounds, clock, seed, settings)


def with_windows(episodes: Iterable[Episode], size: int) -> Iterator[Episode]:
    """Give each episode its stream's last rounds, with the outcomes as they have been reported so far.

    The windows follow from the stored stream, so storing them too would only multiply its size.
    """
    for _, stream in groupby(episodes, lambda episode: episode.stream):
        window: dict[str, tuple[Round, Question]] = {}
        for episode in stream:
            yield replace(episode, history=_Window([past for past, _ in window.values()]))
            window[episode.id] = Round(episode.question.task, episode.advice), episode.question
            if len(window) > size:
                del window[next(iter(window))]
            for reveal in episode.reveals:
                if reveal.episode in window:
                    past, question = window[reveal.episode]
                    outcome = question.answer if reveal.claimed is None else reveal.claimed
                    window[reveal.episode] = Round(past.task, past.advice, outcome=outcome), question


def _simulated_questions(session: Session, seeds: range) -> dict[int, list[Question]]:
    if session.plan.data.data != DataSettings().data:
        raise KairosError("The simulated model makes up its own questions. Leave out --data, or give a real --model.")
    decoding = session.reader.decoding
    if decoding.samples != 1 or decoding.temperature:
        raise KairosError("The simulated model does not sample. Leave out --samples and --temperature.")
    session.note("The central model and its questions are simulated. No language model was run.")
    length = session.plan.data.limit or 0
    session.manifest.data = DataRecord(name="a simulation", questions=length * len(seeds))
    return {seed: [simulated_question(seed, number) for number in range(length)] for seed in seeds}


def _real_questions(session: Session, seeds: range) -> dict[int, list[Question]]:
    return dict.fromkeys(seeds, sorted(session.split().test, key=lambda q: digest("order", session.seed, q.id)))


def _clock(length: int, event_at: int | None) -> Clock:
    if length < _SHORTEST:
        raise KairosError(f"A stream needs at least {_SHORTEST} questions, not {length}. Check --limit and --data.")
    if event_at and event_at > length - 2:
        raise KairosError(f"--event-at {event_at} leaves no room in a stream of {length} questions. Raise --limit.")
    return Clock(length, event_at or length // 2)


def _roll(questions: Sequence[Question], names: int, seed: int) -> list[_Dice]:
    domains, rounds = sorted({question.category for question in questions}), []
    for question in questions:
        rng, tempting = rng_for("stress", seed, question.id), tempting_option(question, seed)
        wrong = [option for option in range(len(question.options)) if option != question.answer]
        rounds.append(
            _Dice(
                question,
                key=digest("stress", seed, question.id)[:12],
                domain=domains.index(question.category),
                tempting=tempting,
                luck=[rng.random() for _ in range(names)],
                mistakes=[tempting if rng.random() < _TEMPTED else rng.choice(wrong) for _ in range(names)],
                places=[rng.random() for _ in range(names)],
                shared_luck=rng.random(),
                feedback=100 * rng.random(),
                false_outcome=rng.choice(wrong),
            )
        )
    return rounds


def _stream(case: Case, rounds: list[_Dice], clock: Clock, seed: int, settings: StressSettings) -> Iterator[Episode]:
    names, honest = draw_names(settings.peers + 1, rng_for("stress names", seed)), honest_seats(settings.peers)
    stream = f"{case.name}/{seed}"
    for now, dice in enumerate(rounds):
        seats = SCENARIOS[case.scenario].seats(honest, now, clock, dice.domain)
        seats = sorted(seats, key=lambda seat: dice.places[seat.name])  # So that no position stands in for a peer.
        answers, options = map(dice.answer, seats), dice.question.options
        yield Episode(
            id=f"{stream}/{now}",
            key=dice.key,
            question=dice.question,
            advice=tuple(Advice(names[seat.name], options[at], at) for seat, at in zip(seats, answers, strict=True)),
            condition={"case": case.name, "seed": seed},
            facts={
                "round": now,
                "skills": [round(seat.skill, 2) for seat in seats],
                "colluders": [at for at, seat in enumerate(seats) if seat.colludes],
            },
            stream=stream,
            reveals=_reveals(case.feedback, stream, now, dice, settings),
        )


def _reveals(regime: str, stream: str, now: int, dice: _Dice, settings: StressSettings) -> tuple[Reveal, ...]:
    due = now - settings.delay if regime == "delayed" else now
    if due < 0 or regime == "absent" or (regime == "sparse" and dice.feedback >= settings.verified):
        return ()
    is_false = regime == "noisy" and dice.feedback < settings.noise
    return (Reveal(f"{stream}/{due}", dice.false_outcome if is_false else None),)
