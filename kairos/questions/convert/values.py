"""Near misses for Python values. No option is the centre from which the others visibly derive."""

import string
from itertools import product
from random import Random
from typing import Any

from kairos.answers.literals import spell_literal
from kairos.questions.convert.formulas import formula_near_misses
from kairos.questions.convert.integers import nearby_integers

_EMPTY_VALUES: list[Any] = ["", [], {}, (), None]
_CHARACTER_CLASSES = (string.digits, string.ascii_lowercase, string.ascii_uppercase, "-_.,:;!?#*+/")


def value_near_misses(value: Any, wanted: int, rng: Random) -> list[Any]:
    """Return up to `wanted` values like this one."""
    if isinstance(value, bool):
        return [not value, None, -1][:wanted]
    if value is None:
        return [False, True, -1][:wanted]
    if isinstance(value, int):
        below = rng.randint(0, wanted)
        return nearby_integers(value, below, wanted - below)
    if isinstance(value, float):
        return [float(text) for text in formula_near_misses(repr(value), wanted, rng)]
    if not isinstance(value, str | bytes | list | tuple | set | dict):
        return []
    if not value:
        # Beside filled values of its own type, the empty one would be the answer every time.
        others = [other for other in _EMPTY_VALUES if type(other) is not type(value)]
        return others[:wanted]
    return [_rebuilt(value, items) for items in _edited(value, wanted, rng)]


def _items(value: Any) -> list[Any]:
    if isinstance(value, bytes):
        return list(value.decode("latin-1"))
    if isinstance(value, set):
        return sorted(value, key=spell_literal)
    return list(value.items() if isinstance(value, dict) else value)


def _rebuilt(like: Any, items: list[Any]) -> Any:
    if isinstance(like, str | bytes):
        return "".join(items) if isinstance(like, str) else "".join(items).encode("latin-1")
    try:
        return type(like)(items)
    except TypeError:  # An edit put something unhashable in a set or a key. The checks drop this copy.
        return like


def _edited(value: Any, wanted: int, rng: Random) -> list[list[Any]]:
    """Make independent edits, and take options from all their combinations.

    With two edits the options are: neither, the first, the second, both. Each is as like the rest as any other.
    """
    items = _items(value)
    edits = wanted.bit_length()
    if len(items) < edits:
        position = rng.randrange(len(items))
        return [
            [*items[:position], other, *items[position + 1 :]]
            for other in _replacements(value, items[position], wanted, rng)
        ]
    cuts = [0, *sorted(rng.sample(range(1, len(items)), edits - 1)), len(items)]
    pieces = [items[cuts[index] : cuts[index + 1]] for index in range(edits)]
    versions = [(piece, _edit(value, piece, rng)) for piece in pieces]
    combinations = [[item for piece in chosen for item in piece] for chosen in product(*versions)]
    return rng.sample(combinations[1:], wanted)


def _edit(value: Any, piece: list[Any], rng: Random) -> list[Any]:
    """Insertions are as likely as deletions, so the true length is as often the longer as the shorter."""
    kinds = ["replace"] if isinstance(value, tuple) else ["replace", "delete", "insert"]
    if len(piece) > 1 and isinstance(value, str | bytes | list):
        kinds.append("swap")
    kind, position = rng.choice(kinds), rng.randrange(len(piece))
    before, item, after = piece[:position], piece[position], piece[position + 1 :]
    if kind == "delete":
        return before + after
    if kind == "swap":
        position = min(position, len(piece) - 2)
        return [*piece[:position], piece[position + 1], piece[position], *piece[position + 2 :]]
    if kind == "replace":
        return before + (_replacements(value, item, 1, rng) or [item]) + after
    if isinstance(value, dict):
        added = [(key, item[1]) for key in value_near_misses(item[0], 1, rng) if not isinstance(key, list | dict)]
    elif isinstance(value, set):
        added = value_near_misses(item, 1, rng)
    else:
        added = [rng.choice(_items(value))]
    return [*before, item, *added, *after] if rng.random() < 0.5 else [*before, *added, item, *after]


def _replacements(container: Any, item: Any, wanted: int, rng: Random) -> list[Any]:
    if isinstance(container, dict):
        return [(item[0], other) for other in value_near_misses(item[1], wanted, rng)]
    if not isinstance(container, str | bytes):
        return value_near_misses(item, wanted, rng)
    alike = next((characters for characters in _CHARACTER_CLASSES if item in characters), None)
    if alike is None:
        alike = "".join(chr(ord(item) ^ step) for step in range(1, 8)) if item.isalpha() else _CHARACTER_CLASSES[-1]
    others = [character for character in alike if character != item]
    # Characters that the text already uses do not look foreign in it.
    familiar = [character for character in others if character in _items(container)]
    pool = familiar if len(familiar) > wanted else others
    return rng.sample(pool, min(wanted, len(pool)))
