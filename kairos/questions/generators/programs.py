"""Questions on what a short Python program prints. Answers are computed directly: nothing is executed."""

from collections.abc import Callable
from random import Random

from kairos.questions.generators.draft import OPTION_COUNT, Draft, Form, vary, window

_ASSIGNMENTS: tuple[tuple[str, Callable[[int, int], tuple[int, int]]], ...] = (
    ("x = x + y", lambda x, y: (x + y, y)),
    ("x = x - y", lambda x, y: (x - y, y)),
    ("x = 2 * x + y", lambda x, y: (2 * x + y, y)),
    ("y += x", lambda x, y: (x, y + x)),
    ("y = x - y", lambda x, y: (x, x - y)),
    ("x, y = y, x", lambda x, y: (y, x)),
    ("x, y = y, x + y", lambda x, y: (y, x + y)),
)
_LIST_EDITS: tuple[tuple[str, Callable[[list[int]], list[int]]], ...] = (
    ("items.reverse()", lambda items: items[::-1]),
    ("items.append(items.pop(0))", lambda items: items[1:] + items[:1]),
    ("items.insert(1, items.pop())", lambda items: items[:1] + items[-1:] + items[1:-1]),
    ("items = items[2:] + items[:2]", lambda items: items[2:] + items[:2]),
    ("items[:3] = sorted(items[:3])", lambda items: sorted(items[:3]) + items[3:]),
    ("items = items[1::2] + items[::2]", lambda items: items[1::2] + items[::2]),
)
# Without vowels, a slice cannot spell a word or read as an option's letter.
_CONSONANTS = "bcdfghjklmnpqrstvwxz"


def assignments(rng: Random, level: int) -> Draft:
    start = rng.randint(2, 30)
    steps = rng.choices(_ASSIGNMENTS[:3] if level == 1 else _ASSIGNMENTS, k=2 * level - 1)

    def solve(x: int) -> int:
        y = start
        for _, step in steps:
            x, y = step(x, y)
        return x

    lines = [line for line, _ in steps]
    return vary(window(rng, 2, 50), solve, lambda x: _ask(f"x = {x}", f"y = {start}", *lines, "print(x)"))


def loop(rng: Random, level: int) -> Draft:
    """Siblings differ in the loop's bound, so the distractors are its off-by-one errors."""
    start, low = rng.randint(0, 60), rng.randint(1, 9)
    stride, factor = 1 if level == 1 else rng.randint(2, 3), rng.randint(2, 5)
    body = {
        1: ["total += i"],
        2: [f"total += {factor} * i"],
        3: [f"if i % {factor} == 0:", "    total -= i", "else:", "    total += 2 * i"],
    }[level]

    def gain(i: int) -> int:
        if level == 3:
            return -i if i % factor == 0 else 2 * i
        return i if level == 1 else factor * i

    def word(turns: int) -> str:
        bounds = f"{low}, {low + turns * stride}" + (f", {stride}" if level > 1 else "")
        return _ask(f"total = {start}", f"for i in range({bounds}):", *(f"    {line}" for line in body), "print(total)")

    return vary(
        window(rng, level, 4 + 2 * level),
        lambda turns: start + sum(map(gain, range(low, low + turns * stride, stride))),
        word,
    )


def lists(rng: Random, level: int) -> Draft:
    items = rng.sample(range(1, 100), 3 + level)
    lines = [f"items = {items}"]
    for line, edit in rng.sample(_LIST_EDITS, 2 * level - 2):
        lines.append(line)
        items = edit(items)
    places = rng.sample(range(len(items)), OPTION_COUNT)
    return vary(places, items.__getitem__, lambda place: _ask(*lines, f"print(items[{place}])"))


def slices(rng: Random, level: int) -> Draft:
    text = "".join(rng.sample(_CONSONANTS, 4 + 3 * level))
    lines = [f'text = "{text}"']
    if level > 1:
        lines.append("text = text[::-1]")
        text = text[::-1]
    if level > 2:
        cut = rng.randint(2, 6)
        lines.append(f"text = text[{cut}:] + text[:{cut}]")
        text = text[cut:] + text[:cut]
    width, stride, suffix = (5, 2, ":2") if level == 3 else (3, 1, "")
    return vary(
        window(rng, 0, len(text) - width),
        lambda first: text[first : first + width : stride],
        lambda first: _ask(*lines, f"print(text[{first}:{first + width}{suffix}])"),
    )


def _ask(*lines: str) -> str:
    return "\n".join(("```python", *lines, "```", "What does this program print?"))


FORMS: tuple[Form, ...] = (assignments, loop, lists, slices)
