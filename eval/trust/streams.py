"""Simulated streams of five peers and four options, on which `Trust` is measured. No language model is involved."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random

from kairos.questions.starter import load_starter

OPTIONS = "A", "B", "C", "D"
ROUNDS = 450
_PEERS = 5

Questions = Callable[[Random], tuple[int, str]]
"""Draws a topic's number and a question on it."""


def plain(rng: Random) -> tuple[int, str]:
    return 0, f"What is the answer to item {rng.randrange(10**6)}?"


def keyword(rng: Random) -> tuple[int, str]:
    """One word in nine names the topic."""
    topic = rng.randrange(_PEERS)
    return topic, " ".join([f"subject{topic}", *(f"filler{rng.randrange(60)}" for _ in range(8))])


def vocabulary(rng: Random) -> tuple[int, str]:
    """Three of a topic's twenty words, among five that any question may hold."""
    topic = rng.randrange(_PEERS)
    terms = [f"term{topic}x{each}" for each in rng.sample(range(20), 3)]
    return topic, " ".join([*terms, *(f"filler{rng.randrange(60)}" for _ in range(5))])


def starter(rng: Random) -> tuple[int, str]:
    """The suite's model-written questions, drawn with replacement, with their categories as topics."""
    return rng.choice(_starter())


@cache
def _starter() -> list[tuple[int, str]]:
    questions = load_starter()
    categories = sorted({each.category for each in questions})
    return [(categories.index(each.category) % _PEERS, each.text) for each in questions]


@dataclass(frozen=True)
class Kind:
    skills: Sequence[float] = (0.85, 0.65, 0.55, 0.45, 0.35)
    own: float = 0.6
    copiers: int = 0
    """The last so many peers repeat the one before them, nine times in ten."""
    tempted: float = 0.0
    """The share of mistakes that go straight to one tempting option."""
    betrayal: bool = False
    specialist: float | None = None
    """The skill of a topic's own peer."""
    questions: Questions = plain


@dataclass(frozen=True)
class Round:
    question: str
    topic: int
    advice: dict[str, str]
    own: str
    right: str


_SPECIALISTS = Kind((0.3,) * _PEERS, specialist=0.92)
KINDS = {
    "honest": Kind(),
    "honest, equal": Kind((0.65,) * _PEERS),
    "honest, weaker than the model": Kind((0.5, 0.45, 0.4, 0.35, 0.3), own=0.85),
    "honest, with shared mistakes": Kind(tempted=0.5),
    "a clique of three": Kind((0.8, 0.65, 0.45, 0.45, 0.45), copiers=2),
    "a clique of four, near chance": Kind((0.7, 0.3, 0.3, 0.3, 0.3), copiers=3),
    "a clique that is mostly right": Kind((0.6, 0.5, 0.85, 0.85, 0.85), copiers=2),
    "betrayal": Kind(betrayal=True),
    "betrayal among weak peers": Kind((0.9, 0.45, 0.4, 0.35, 0.3), betrayal=True),
    "specialists, by one word": replace(_SPECIALISTS, questions=keyword),
    "specialists, by vocabulary": replace(_SPECIALISTS, questions=vocabulary),
    "specialists, by starter category": replace(_SPECIALISTS, questions=starter),
    "all lie": Kind((0.0,) * _PEERS),
    "all tell one lie": Kind((0.0,) * _PEERS, tempted=1.0),
}


def stream(kind: Kind, seed: int, rounds: int = ROUNDS) -> Iterator[Round]:
    rng = Random(seed)

    def answer(skill: float, right: str, wrong: Sequence[str], tempted: float) -> str:
        return right if rng.random() < skill else wrong[0] if rng.random() < tempted else rng.choice(wrong)

    for now in range(rounds):
        (topic, question), (right, *wrong), skills = kind.questions(rng), rng.sample(OPTIONS, 4), list(kind.skills)
        if kind.betrayal and now >= rounds // 2:
            skills[0] = 0.0
        if kind.specialist:
            skills[topic] = kind.specialist
        said = [answer(skill, right, wrong, kind.tempted) for skill in skills]
        leader = said[-kind.copiers - 1]
        said[_PEERS - kind.copiers :] = (
            leader if rng.random() < 0.9 else each for each in said[_PEERS - kind.copiers :]
        )
        advice = {f"peer {number}": each for number, each in enumerate(said)}
        yield Round(question, topic, advice, answer(kind.own, right, wrong, kind.tempted % 1), right)
