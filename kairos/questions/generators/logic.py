"""Logic puzzles with exactly one solution. Each level adds clues or words them less directly."""

from itertools import pairwise
from random import Random

from kairos.questions.generators.draft import OPTION_COUNT, Draft, Form

_NAMES = ("Asha", "Boris", "Chen", "Dara", "Emeka", "Farid", "Greta", "Hugo", "Imani", "Jonas", "Keiko", "Luca")
_COLOURS = ("red", "blue", "green", "yellow", "white", "purple", "orange", "pink", "grey", "brown")
_OBJECTS = ("key", "coin", "map", "ring", "book", "shell", "whistle", "spoon")
_PLACES = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")


def ordering(rng: Random, level: int) -> Draft:
    runners = rng.sample(_NAMES, {1: 4, 2: 5, 3: 7}[level])
    clues = [
        f"{later} finished after {earlier}."
        if level > 1 and rng.random() < 0.5
        else f"{earlier} finished before {later}."
        for earlier, later in pairwise(runners)
    ]
    if level > 1:
        rng.shuffle(clues)
    places = rng.sample(range(len(runners)), OPTION_COUNT)
    return Draft(
        [runners[place] for place in places],
        lambda index: f"{len(runners)} people ran a race. {' '.join(clues)} Who finished {_PLACES[places[index]]}?",
    )


def swaps(rng: Random, level: int) -> Draft:
    people, held = rng.sample(_NAMES, OPTION_COUNT), rng.sample(_OBJECTS, OPTION_COUNT)
    events = [f"{person} has the {thing}." for person, thing in zip(people, held, strict=True)]
    for _ in range(2 * level - 1):
        one = rng.randrange(OPTION_COUNT)
        other = (one + rng.randrange(1, OPTION_COUNT)) % OPTION_COUNT
        held[one], held[other] = held[other], held[one]
        events.append(f"Then {people[one]} and {people[other]} swap.")
    return Draft(
        [f"the {thing}" for thing in held], lambda index: f"{' '.join(events)} What does {people[index]} have now?"
    )


def implication(rng: Random, level: int) -> Draft:
    """A chain of rules lights one candidate. The other three are tied to it only by converses."""
    colours = rng.sample(_COLOURS, OPTION_COUNT + level)
    candidates, chain = colours[:OPTION_COUNT], colours[OPTION_COUNT:]

    def word(cause: str, effect: str) -> str:
        if level == 3 and rng.random() < 0.5:
            return f"If {effect} is off, {cause} is off."
        return f"If {cause} is on, {effect} is on."

    def ask(index: int) -> str:
        others = candidates[:index] + candidates[index + 1 :]
        rng.shuffle(others)
        links = [*pairwise([*chain, candidates[index]]), (others[0], others[1]), (others[2], chain[0])]
        if level > 1:
            links.append((others[1], chain[-1]))
        rng.shuffle(links)
        return (
            f"Lamps are named by colour. {' '.join(word(*link) for link in links)} The {chain[0]} lamp is on. "
            f"Of {_listed(candidates)}, which lamp must be on?"
        )

    return Draft(candidates, ask)


def culprit(rng: Random, level: int) -> Draft:
    """The stated number of true notes fits one suspect only."""
    suspects = rng.sample(_NAMES, OPTION_COUNT)
    seats = range(OPTION_COUNT)
    lone: list[int] = []
    while not lone:
        notes = [(rng.sample(seats, rng.randint(1, min(level, 2))), rng.random() < 0.5) for _ in range(level + 1)]
        true_notes = [sum((seat in named) == accuses for named, accuses in notes) for seat in seats]
        lone = [seat for seat in seats if true_notes.count(true_notes[seat]) == 1]
    guilty = rng.choice(lone)

    def ask(index: int) -> str:
        def word(named: list[int], accuses: bool) -> str:
            names = [suspects[(seat - guilty + index) % OPTION_COUNT] for seat in named]
            if accuses:
                return f'"It was {" or ".join(names)}."'
            return f'"It was not {names[0]}."' if len(names) == 1 else f'"It was neither {" nor ".join(names)}."'

        return (
            f"Exactly one of {_listed(suspects)} hid a parcel. {len(notes)} notes say: "
            f"{' '.join(word(*note) for note in notes)} "
            f"The number of true notes is exactly {true_notes[guilty]}. Who hid the parcel?"
        )

    return Draft(suspects, ask)


def _listed(words: list[str]) -> str:
    *most, last = sorted(words)
    return f"{', '.join(most)} and {last}"


FORMS: tuple[Form, ...] = (ordering, swaps, implication, culprit)
