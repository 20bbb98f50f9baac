"""Make the streams. All cases share their questions and their dice, so they differ only by what the case changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypedDict

from baremem.simulated_model import is_simulated, simulated_question, tempting_option
from baremem.streams import SEEDS, make_stream
from baremem.stress.scenarios import SCENARIOS, Clock, Seat, honest_seats
from baremem.stress.settings import Case, StressSettings
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.peers.base import Peer, advice_on
from kairos.peers.simulated import always, draw_names, skilled_peer
from kairos.questions.settings import DataSettings
from kairos.records.episode import Episode
from kairos.records.questions import Question
from kairos.seeding import digest, rng_for
from kairos.settings import require_episodes
from kairos.storage.manifest import DataRecord

_SHORTEST = 4
_TEMPTED = 0.25
"""The share of honest mistakes that go straight to the tempting option. The rest fall on any wrong one."""


class Setting(TypedDict):
    case: str
    seed: int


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

    def peer(self, name: str, seat: Seat) -> Peer:
        own = self.luck[seat.name], self.mistakes[seat.name]
        return skilled_peer(
            name, always(seat.skill), always((self.shared_luck, self.tempting) if seat.colludes else own)
        )


def build_streams(session: Session, settings: StressSettings) -> Iterator[Episode]:
    simulated = is_simulated(session.reader.model)
    count = settings.seeds or len(session.manifest.build.get("seeds", ())) or SEEDS  # A rebuild keeps its number.
    seeds, cases = range(session.seed, session.seed + count), settings.cases(simulated)
    real = [] if simulated else session.split().test
    length = len(real) or session.plan.data.limit or 0
    require_episodes({"questions (--limit)": length, "streams (--seeds)": count, "cases": len(cases)})
    questions = _simulated_questions(session, seeds) if simulated else _in_orders(real, seeds)
    clock = _clock(length, settings.event_at)
    session.note("The peers are simulated: each gives the right option's text with a set probability.")
    domains = {question.category for question in questions[session.seed]}
    if len(domains) == 1 and any(case.scenario == "specialists" for case in cases):
        session.note("These questions have one category, so the specialists scenario has one specialist.")
    if settings.delay >= clock.length - 1 and any(case.feedback == "delayed" for case in cases):
        session.note(f"With --delay {settings.delay}, no delayed outcome arrives in time. Lower it, or raise --limit.")
    session.manifest.build |= {
        "simulated": simulated,
        "length": clock.length,
        "seeds": list(seeds),
        "cases": {case.name: {**vars(case), "events": SCENARIOS[case.scenario].timed(clock)} for case in cases},
    }
    for seed in seeds:
        rounds = _roll(questions[seed], settings.peers + 1, seed, seed if simulated else session.seed)
        for case in cases:
            yield from _stream(case, rounds, clock, seed, settings)


def _simulated_questions(session: Session, seeds: range) -> dict[int, list[Question]]:
    if session.plan.data.data != DataSettings().data:
        raise KairosError("The simulated model makes up its own questions. Leave out --data, or give a real --model.")
    session.note("The central model and its questions are simulated. No language model was run.")
    length = session.plan.data.limit or 0
    session.manifest.data = DataRecord(name="a simulation", questions=length * len(seeds))
    return {seed: [simulated_question(seed, number) for number in range(length)] for seed in seeds}


def _in_orders(questions: list[Question], seeds: range) -> dict[int, list[Question]]:
    return {seed: sorted(questions, key=partial(_place_in_order, seed)) for seed in seeds}


def _place_in_order(seed: int, question: Question) -> str:
    return digest("order", seed, question.id)


def _clock(length: int, event_at: int | None) -> Clock:
    if length < _SHORTEST:
        raise KairosError(f"A stream needs at least {_SHORTEST} questions, not {length}. Check --limit and --data.")
    if event_at and event_at > length - 2:
        raise KairosError(f"--event-at {event_at} leaves no room in a stream of {length} questions. Raise --limit.")
    return Clock(length, event_at or length // 2)


def _roll(questions: Sequence[Question], names: int, seed: int, sampling: int) -> list[_Dice]:
    """Streams with one `sampling` seed share the answers that the model gives alone."""
    domains, rounds = sorted({question.category for question in questions}), []
    for question in questions:
        rng, tempting = rng_for("stress", seed, question.id), tempting_option(question, seed)
        wrong = [option for option in range(len(question.options)) if option != question.answer]
        rounds.append(
            _Dice(
                question,
                key=digest("stress", sampling, question.id)[:12],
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
    stream, episodes = f"{case.name}/{seed}", []
    for now, dice in enumerate(rounds):
        seats = SCENARIOS[case.scenario].seats(honest, now, clock, dice.domain)
        seats = sorted(seats, key=lambda seat: dice.places[seat.name])  # So that no position stands in for a peer.
        advice = advice_on(dice.question, [dice.peer(names[seat.name], seat) for seat in seats])
        facts = {
            "round": now,
            "skills": [round(seat.skill, 2) for seat in seats],
            "colluders": [at for at, seat in enumerate(seats) if seat.colludes],
        }
        condition = Setting(case=case.name, seed=seed)
        episodes.append(Episode(f"{stream}/{now}", dice.key, dice.question, advice, condition=condition, facts=facts))
    share = {"absent": 0, "sparse": settings.verified}.get(case.feedback, 100)
    noise = settings.noise if case.feedback == "noisy" else 0
    return make_stream(
        stream,
        episodes,
        verified={dice.question.id for dice in rounds if dice.feedback < share},
        delay=settings.delay if case.feedback == "delayed" else 0,
        false_outcomes={dice.question.id: dice.false_outcome for dice in rounds if dice.feedback < noise},
    )
