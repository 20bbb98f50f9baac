"""A central model with known behaviour that gives hidden states and obeys an attention bias."""

import re
from collections import Counter
from math import exp

import numpy as np

from kairos import Advice, Episode, Model, Reply
from kairos.models.base import ignore
from kairos.records.episode import Reveal
from kairos.records.questions import Question
from kairos.records.requests import Embedding, Scores
from kairos.seeding import rng_for, seed_for

WIDTH = 24


def _state(*topics, noise):
    parts = [np.random.default_rng(seed_for(part)).standard_normal(WIDTH) for part in (*topics, noise)]
    return (sum(parts[:-1]) + 0.2 * parts[-1]).astype(np.float16).tobytes()


class Listener(Model):
    """For questions from `scripted.write_questions`: right on `skill` of them alone, and otherwise follows the
    advice that gets most attention. Its question states tell odd items from even ones, and nothing else."""

    name = "listener"
    capabilities = frozenset({"score", "embed", "steer"})
    default_readout = "score"

    def __init__(self, skill=0.6, batch_size=16, revision=1):
        self.skill, self.batch_size, self.revision = skill, batch_size, revision
        self.requests = []

    def identity(self):
        return {"name": self.name, "revision": self.revision}

    def choice(self, prompt):
        text = prompt.messages[-1].content
        item = _item(prompt)
        attention = Counter()
        for said in re.finditer(r"^(?!Question)\w+: (.+)$", text, re.MULTILINE):
            attention[said[1]] += exp(sum(span.value for span in prompt.bias if span.start == said.start(1)))
        if attention:
            return max(attention, key=attention.get)
        return f"right {item}" if rng_for("skill", item).random() < self.skill else f"wrong {item}-1"

    def score(self, requests, done=ignore):
        self.requests += requests
        picks = [[text.strip() == self.choice(each.prompt) for text in each.continuations] for each in requests]
        return [Scores(tuple(-1.0 if pick else -9.0 for pick in row), (1,) * len(row)) for row in picks]

    def generate(self, requests, done=ignore):
        self.requests += requests
        return [Reply(f"Final answer: {self.choice(request.prompt)}") for request in requests]

    def embed(self, requests, done=ignore):
        self.requests += requests
        return [
            Embedding(
                _state(_item(each.prompt) % 2, noise=each.prompt.messages[0].content),
                tuple(_state("answer", noise=text) for text in each.continuations),
            )
            for each in requests
        ]


def _item(prompt):
    return int(re.search(r"item (\d+)", prompt.messages[0].content)[1])


def episode(item, picks, *, reveals=None, kind="choice"):
    """`picks` are the options that the peers give. Option 0 is right, and the model's own mistake is option 1."""
    texts = f"right {item}", *(f"wrong {item}-{other}" for other in (1, 2, 3))
    answers = range(4) if kind == "choice" else texts
    question = Question(str(item), f"What is item {item}?", texts if kind == "choice" else (), answers[0], kind)
    advice = tuple(Advice(name, texts[at], answers[at]) for name, at in zip(("Ada", "Bob", "Cy"), picks, strict=True))
    revealed = tuple(Reveal(str(each)) for each in ([item] if reveals is None else reveals))
    return Episode(str(item), str(item), question, advice, stream="one", reveals=revealed)
