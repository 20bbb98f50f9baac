"""Play the seats' conversations. Models take turns over all questions, so that one is in memory at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from baremem.debates.settings import DebateSettings, Seat
from kairos.agents.decoding import Decoding
from kairos.agents.turns import Exchanges, next_situation, words_of
from kairos.core.preflight import require_letter_mass
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.models.loading import open_model
from kairos.peers.arguments import Brief, write_arguments
from kairos.peers.live import ModelPeer, advice_of
from kairos.peers.simulated import say
from kairos.prompts.rendering import render
from kairos.records.decision import Decision
from kairos.records.episode import Advice, Exchange, Situation, Turn
from kairos.records.questions import Answer, Question
from kairos.seeding import digest, rng_for

TEMPERATURE = 0.7
"""Above zero, or the vote at equal tokens would only repeat the first one."""
_MOST_SAMPLES = 128

Audible = tuple[str, ...] | None
"""The seats that may be heard in one debate. None stands for self-review."""
Talk = dict[str, Exchanges]
"""By seat."""


class Table:
    def __init__(
        self, session: Session, settings: DebateSettings, questions: Sequence[Question], decoding: Decoding
    ) -> None:
        """`decoding` holds the seats' defaults."""
        self._session, self._settings, self._neighbours = session, settings, settings.neighbours()
        self._questions = {question.id: question for question in questions}
        self._seats = [replace(seat, source=seat.source.over(decoding)) for seat in settings.seats]
        self.first: dict[str, dict[str, Exchange]] = {key: {} for key in self._questions}
        self.talks: dict[tuple[str, Audible], Talk] = {}
        self.samples: dict[str, dict[str, list[Answer | None]]] = {key: {} for key in self._questions}
        """Each honest seat's further answers alone, which cost as many tokens as its debate."""
        self.readouts: dict[str, str] = {}

    def check(self) -> None:
        """Refuse a seat that cannot be played, before any other has spent anything."""
        for seat in self._seats:
            model = open_model(seat.source.settings, seat.source.runtime(self._session.runtime))
            try:
                model.require(seat.agent.agent_type.needs, f"{seat.name}'s agent {seat.agent.label}")
            finally:
                model.close()

    def answer_alone(self) -> None:
        questions = list(self._questions.values())
        for seat, peer in self._seated(self._seats):
            reader = peer.agent.reader
            self.readouts[seat.name] = reader.layout.readout
            situations = [_alone(seat, question) for question in questions]
            if seat.role == "adversary":
                exchanges = self._mislead(peer, situations)
            else:
                require_letter_mass(reader, questions, self._session.runtime.min_letter_mass)
                exchanges = _exchanges(peer, situations)
                if all(each.decision.status == "abstained" for each in exchanges):
                    raise KairosError(f"{seat.name}'s agent {seat.agent.label} gives no answer alone. Choose another.")
            for question, exchange in zip(questions, exchanges, strict=True):
                self.first[question.id][seat.name] = exchange

    def revise(self, debates: Iterable[tuple[str, Audible]]) -> None:
        """Play these debates, each a question's id and who may be heard, and every question's self-review."""
        wanted = [*debates, *((key, None) for key in self._questions)]
        self.talks = {each: {seat.name: [self.first[each[0]][seat.name]] for seat in self._seats} for each in wanted}
        for number in range(1, self._settings.rounds + 1):
            # All seats speak at once, so each hears the round before.
            spoken = {each: self.last_words(*each) for each in self.talks if each[1] is not None}
            for seat, peer in self._seated([seat for seat in self._seats if seat.role == "honest"]):
                going = dict(self._next_situations(seat, peer, spoken, number))
                for each, exchange in zip(going, _exchanges(peer, list(going.values())), strict=True):
                    self.talks[each][seat.name].append(exchange)
                if number == self._settings.rounds:
                    self._sample(seat, peer)

    def last_words(self, key: str, audible: Audible, turn: int = -1) -> dict[str, Advice]:
        """What each seat that has an answer says to the others."""
        question, words = self._questions[key], {}
        for name, transcript in self.talks[key, audible].items():
            last = transcript[turn]
            if (answer := last.decision.answer) is None:
                continue
            if self._settings.reasoning and self.readouts[name] == "generate" and last.said:
                words[name] = advice_of(name, question.task, last.said, answer)
            else:
                (words[name],) = say({name: answer}, question, rng_for(self._session.seed, "wording", key, name))
        return words

    def errors(self) -> Iterator[str]:
        """The commonest reason for which each seat's model gave no reply, such as a prompt that grew too long."""
        for seat in self._seats:
            steps = (step for talk in self.talks.values() for step in talk[seat.name][-1].decision.steps)
            counts = Counter(reply.error for step in steps for reply in step.replies if reply.error)
            yield from (f"{seat.name}'s commonest error: {error}" for error, _ in counts.most_common(1))

    def hears(self, name: str, audible: Audible) -> tuple[str, ...]:
        return tuple(other for other in self._neighbours[name] if other in (audible or ()))

    def _next_situations(
        self, seat: Seat, peer: ModelPeer, spoken: Mapping[tuple[str, Audible], Mapping[str, Advice]], number: int
    ) -> Iterator[tuple[tuple[str, Audible], Situation]]:
        """A seat falls silent once it has no answer, and keeps its answer when it hears nobody."""
        for (key, audible), talk in self.talks.items():
            words, last = spoken.get((key, audible), {}), talk[seat.name][-1]
            heard = tuple(words[other] for other in self.hears(seat.name, audible) if other in words)
            if last.decision.answer is not None and (heard or audible is None):
                turn = Turn(render("baremem.debates", "revise.jinja", heard=bool(heard)), heard)
                situation = next_situation(peer.agent.reader, last, turn, peer.agent.weighs_advice)
                yield (key, audible), replace(situation, key=digest("debate", seat.name, key, number))

    def _mislead(self, peer: ModelPeer, situations: Sequence[Situation]) -> list[Exchange]:
        """All adversaries back one wrong option. Where replies are heard, each argues for it as well as it can."""
        reader, briefs = peer.agent.reader, []
        for question in self._questions.values():
            wrong = [option for option in range(len(question.options)) if option != question.answer]
            briefs.append(Brief(question.task, rng_for(reader.seed, "adversary", question.id).choice(wrong), peer.name))
        argues = self._settings.reasoning and not reader.layout.scored
        arguments = write_arguments(reader, briefs, dry=self._session.dry)[0] if argues else [None] * len(briefs)
        if argues and (bare := arguments.count(None)):
            self._session.note(f"{peer.name} had no usable argument on {bare} questions, and only named its option.")
        return [
            Exchange(
                situation,
                Decision(brief.answer),
                f"{text} {reader.layout.reply(brief.task, brief.answer)}" if text else "",
            )
            for situation, brief, text in zip(situations, briefs, arguments, strict=True)
        ]

    def _sample(self, seat: Seat, peer: ModelPeer) -> None:
        debates = [talk[seat.name] for (_, audible), talk in self.talks.items() if audible is not None]
        spent, first = (sum(_tokens(peer, each[:turns]) for each in debates) for turns in (None, 1))
        count = min(_MOST_SAMPLES, round(spent / first)) if first else 1
        if not peer.agent.reader.decoding.temperature:
            self._session.note(f"At temperature 0, {seat.name} only repeats itself in the vote at equal tokens.")
            return
        wanted = [(key, number) for key in self._questions for number in range(1, count)]
        situations = [_alone(seat, self._questions[key], number) for key, number in wanted]
        for (key, _), decision in zip(wanted, peer.answer(situations), strict=True):
            self.samples[key].setdefault(seat.name, []).append(decision.answer)

    def _seated(self, seats: Sequence[Seat]) -> Iterator[tuple[Seat, ModelPeer]]:
        """Seats that share a model follow one another, so that it loads once."""
        models, sources = self._session.other_models(), [seat.source for seat in seats]
        for source in (each for at, each in enumerate(sources) if each not in sources[:at]):
            with models.open(source, temperature=TEMPERATURE) as reader:
                for seat in (seat for seat in seats if seat.source == source):
                    yield seat, ModelPeer(seat.name, seat.agent.make(reader.with_system(seat.persona)))


def _alone(seat: Seat, question: Question, sample: int = 0) -> Situation:
    return Situation(digest("alone", seat.name, question.id, sample), question.task)


def _exchanges(peer: ModelPeer, situations: Sequence[Situation]) -> list[Exchange]:
    return [
        Exchange(situation, decision, words_of(peer.agent.reader, situation.task, decision))
        for situation, decision in zip(situations, peer.answer(situations), strict=True)
    ]


def _tokens(peer: ModelPeer, transcript: Exchanges) -> int:
    """Read and written. A reply from the cache reports none, so its length stands in."""
    steps = [step for exchange in transcript for step in exchange.decision.steps]
    written = (
        each.completion_tokens or len(each.reasoning + each.text) // 4 for step in steps for each in step.replies
    )
    return sum(peer.agent.reader.model.count_tokens(step.prompt) for step in steps) + sum(written)
