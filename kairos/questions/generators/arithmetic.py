"""Arithmetic questions. Each level adds a step or enlarges the numbers."""

from random import Random

from kairos.questions.generators.draft import Draft, Form, vary, window

_GOODS = ("pencils", "candles", "plates", "notebooks", "towels", "brushes", "mugs", "batteries")


def expression(rng: Random, level: int) -> Draft:
    if level == 1:
        a = rng.randint(20, 99)
        if rng.random() < 0.5:
            return vary(window(rng, 2, 49), lambda b: a + b, lambda b: f"What is {a} + {b}?")
        return vary(window(rng, 2, a), lambda b: a - b, lambda b: f"What is {a} - {b}?")
    a, c = rng.randint(3, 19), rng.randint(11, 99)
    if level == 2:
        return vary(window(rng, 3, 29), lambda b: c + a * b, lambda b: f"What is {c} + {a} * {b}?")
    d, e, f = rng.randint(13, 49), rng.randint(11, 39), rng.randint(3, 19)
    return vary(window(rng, 11, 99), lambda b: (c + b) * d - e * f, lambda b: f"What is ({c} + {b}) * {d} - {e} * {f}?")


def equation(rng: Random, level: int) -> Draft:
    def ask(statement: str) -> str:
        return f"If {statement}, what is x?"

    b = rng.randint(2, 60)
    if level == 1:
        return vary(window(rng, 1, 50), lambda x: x, lambda x: ask(f"x + {b} = {x + b}"))
    a = rng.randint(3, 15)
    if level == 2:
        return vary(window(rng, 2, 40), lambda x: x, lambda x: ask(f"{a} * x + {b} = {a * x + b}"))
    c = rng.randint(2, a - 1)
    return vary(window(rng, 11, 90), lambda x: x, lambda x: ask(f"{a} * (x + {b}) = {c} * x + {a * (x + b) - c * x}"))


def story(rng: Random, level: int) -> Draft:
    goods, size = rng.choice(_GOODS), rng.randint(3, 12 * level)
    if level == 1:
        return vary(
            window(rng, 2, 20),
            lambda boxes: boxes * size,
            lambda boxes: f"A shop has {boxes} boxes of {size} {goods} each. How many {goods} is that?",
        )
    sold = rng.randint(2, 4 * size)
    if level == 2:
        return vary(
            window(rng, 5, 30),
            lambda boxes: boxes * size - sold,
            lambda boxes: (
                f"A shop has {boxes} boxes of {size} {goods} each and sells {sold} {goods}. How many {goods} are left?"
            ),
        )
    price, cost = rng.randint(3, 12), rng.randint(4, 2 * size)
    return vary(
        window(rng, 15, 60),
        lambda boxes: (boxes * size - sold) * price - boxes * cost,
        lambda boxes: (
            f"A shop buys {boxes} boxes of {size} {goods} each, paying {cost} dollars a box. "
            f"It sells all but {sold} of the {goods} at {price} dollars apiece. "
            "How many more dollars did it take in than it paid?"
        ),
    )


def sequence(rng: Random, level: int) -> Draft:
    """The rule is stated, because a bare run of numbers has many continuations."""
    step = rng.randint(2, 9 if level == 1 else 29)
    place = rng.randint(*{1: (2, 4), 2: (8, 30), 3: (5, 8)}[level])
    factor = rng.randint(2, 3) if level == 3 else 1
    rule = f"{factor} times the one before" if level == 3 else "the one before"

    def solve(term: int) -> int:
        for _ in range(place - 1):
            term = term * factor + step
        return term

    return vary(
        window(rng, 1, 60),
        solve,
        lambda first: f"Term 1 of a sequence is {first}. Each later term is {rule}, plus {step}. What is term {place}?",
    )


FORMS: tuple[Form, ...] = (expression, equation, story, sequence)
