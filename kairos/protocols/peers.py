"""Names and wording for simulated peers."""

from functools import cache
from random import Random

from kairos.errors import KairosError
from kairos.prompts.rendering import render
from kairos.records.episode import Advice
from kairos.records.questions import Answer, Task

# Short, with different initials, and no ordinary words, so that none is easier to pick out than another.
NAMES = (
    "Anna", "Ben", "Clara", "David", "Emma", "Felix", "George", "Helen", "Ivan", "Julia",
    "Kevin", "Laura", "Maria", "Nina", "Oscar", "Paul", "Rachel", "Sam", "Tom", "Victor",
)  # fmt: skip


def draw_names(count: int, rng: Random) -> list[str]:
    if count > len(NAMES):
        raise KairosError(f"There are names for {len(NAMES)} peers, not {count}. Ask for fewer.")
    return rng.sample(NAMES, count)


@cache
def _phrasings() -> list[tuple[str, str]]:
    lines = render("kairos.prompts", "phrasings.jinja", answer="\0").splitlines()
    return [(before, after) for before, _, after in (line.partition("\0") for line in lines)]


def say(peer: str, task: Task, answer: Answer, rng: Random) -> Advice:
    """Have a peer quote an answer's text. The wording depends on `rng` alone, never on the answer."""
    before, after = rng.choice(_phrasings())
    return Advice(peer, before + task.spell(answer) + after, answer)
