"""What shadow consultations cost and buy, in a simulation: the advice is all wrong at first, and then honest.

    python eval/memory/shadow.py

The simulated central model is right 60% of the time alone. Consulting, it copies one advisor, chosen in proportion
to the attention that the bias leaves each.
"""

import json

import numpy as np

from baremem.memory import OWN, Event, Memory
from baremem.rule import ConsultRule, attention_bias
from baremem.settings import MemorySettings

SKILLS, OWN_SKILL = np.array([0.85, 0.75, 0.65, 0.55, 0.45, 0.35]), 0.6
MISLED, HONEST, SEEDS = 100, 500, 8
SHARES = 0.0, 0.05, 0.2, 1.0


def play(seed: int) -> np.ndarray:
    """Return (question, share, figure): whether it consulted, and whether it ran a shadow."""
    rng, memory = np.random.default_rng(seed), Memory(MemorySettings(projection="none"))
    event, rules, record = Event((*"abcdef", OWN)), [ConsultRule() for _ in SHARES], []
    for number in range(MISLED + HONEST):
        right = (rng.random(len(SKILLS)) < SKILLS) & (number >= MISLED)
        *reliabilities, kappa = memory.read(event)
        attention, trust = np.exp(attention_bias(reliabilities, 3)), max(reliabilities)
        advised, chance = bool(rng.choice(right, p=attention / attention.sum())), rng.random()
        consults = [rule.gain(trust, kappa) >= 0 for rule in rules]
        record.append([(yes, not yes and chance < share) for yes, share in zip(consults, SHARES, strict=True)])
        for rule, ran in zip(rules, record[-1], strict=True):
            if any(ran):
                rule.learn(trust, kappa, advised)
        memory.write(event, [*right, rng.random() < OWN_SKILL])
    return np.array(record)


def main() -> None:
    records = np.array([play(seed) for seed in range(SEEDS)])
    for at, share in enumerate(SHARES):
        figures = {
            "shadow": share,
            "run_while_misled": records[:, :MISLED, at].any(axis=-1).mean(),
            "consulted_once_honest": records[:, MISLED:, at, 0].mean(),
            "consulted_in_last_100": records[:, -100:, at, 0].mean(),
        }
        print(json.dumps({name: round(float(value), 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
