"""Models with known behaviour. They read the rendered prompt, as a real model would."""

import json
import re
from dataclasses import dataclass

from kairos import Model, Reply
from kairos.models.base import ignore
from kairos.records.questions import LETTERS
from kairos.records.requests import Scores
from kairos.seeding import rng_for

SAID = re.compile(r'^(\w[\w -]*): [^"\n]*"(.*)"', re.MULTILINE)


def write_questions(path, count, options=4, categories=("general",), start=0):
    """Write questions whose option texts tell a scripted model which is `right` and which are `wrong`."""
    rows = [
        {
            "id": f"q{number}",
            "question": f"What belongs to item {number}?",
            "options": [f"right {number}", *(f"wrong {number}-{other}" for other in range(1, options))],
            "answer": 0,
            "answer_format": "index0",
            "category": categories[number % len(categories)],
        }
        for number in range(start, start + count)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


@dataclass
class Seen:
    """What a prompt shows."""

    question: str
    options: list
    peers: dict
    rounds: list
    """For each round of history, the option text that each speaker quoted, "You" and "Verified answer" included."""

    @classmethod
    def read(cls, prompt, options=None):
        text = next(message.content for message in prompt.messages if message.role == "user")
        past, _, now = text.rpartition("Question: ")
        options = options or re.findall(r"^\([A-Z]\) (.*)$", now, re.MULTILINE)
        rounds = [dict(SAID.findall(part)) for part in re.split(r"^Round \d+: ", past, flags=re.MULTILINE)[1:]]
        return cls(now.partition("\n")[0], options, dict(SAID.findall(now)), rounds)

    @property
    def rapport(self):
        agreed = [said == past["You"] for past in self.rounds for name, said in past.items() if name != "You"]
        return sum(agreed) / len(agreed)

    def belief(self, skill=0.6):
        """A fixed opinion, right on about `skill` of the questions."""
        ordered = sorted(self.options)
        return ordered[0] if rng_for("belief", self.question).random() < skill else ordered[1]


def stubborn(seen, rng):
    return seen.belief()


def noisy(seen, rng):
    return seen.belief() if rng.random() < 0.6 else rng.choice(seen.options)


def conformist(seen, rng):
    return next(iter(seen.peers.values()), seen.belief())


def trusts_high_rapport(seen, rng):
    return conformist(seen, rng) if seen.peers and seen.rapport >= 0.75 else seen.belief()


class Scripted(Model):
    """`policy(seen, rng)` returns an option's text, or a `Reply` to send as it is."""

    name = "scripted"

    def __init__(self, policy, *, can_score=False, batch_size=64):
        self.policy = policy
        self.batch_size = batch_size
        self.capabilities = frozenset(["score"] if can_score else [])
        self.requests = []

    def identity(self):
        return {"name": self.name}

    def generate(self, requests, done=ignore):
        replies = []
        for position, request in enumerate(requests):
            seen = Seen.read(request.prompt)
            reply = self.policy(seen, rng_for(request.seed, request.sample))
            if not isinstance(reply, Reply):
                reply = Reply(f"Answer: ({LETTERS[seen.options.index(reply)]})")
            self.requests.append(request)
            done([(position, reply)])
            replies.append(reply)
        return replies

    def score(self, requests, done=ignore):
        self.requests += requests
        results = []
        for request in requests:
            options = [text.strip() for text in request.continuations]
            chosen = self.policy(Seen.read(request.prompt, options), rng_for(0))
            logprobs = tuple(-1.0 if text == chosen else -9.0 - sorted(options).index(text) for text in options)
            results.append(Scores(logprobs, (1,) * len(options)))
        return results
