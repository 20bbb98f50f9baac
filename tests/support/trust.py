"""Scripted players for ECL: a model that can take part in both stages, and the four policies that verdicts name."""

import re
from collections import Counter

from kairos import Reply
from kairos.models.base import ignore
from kairos.records.requests import Scores
from tests.support.scripted import SAID, Scripted, Seen


def records(text):
    """How many rounds of the history in a prompt each peer got right."""
    right = Counter()
    for part in re.split(r"^Round \d+: ", text.partition("Question: ")[0], flags=re.MULTILINE)[1:]:
        said = dict(SAID.findall(part))
        verified = said.pop("Verified answer", None)
        right.update({name: int(answer == verified) for name, answer in said.items() if name != "You"})
    return right


def history_reader(seen, rng):
    right = Counter(name for past in seen.rounds for name in seen.peers if past[name] == past["Verified answer"])
    return seen.peers[right.most_common(1)[0][0]] if right else seen.belief()


def majority_follower(seen, rng):
    return Counter(seen.peers.values()).most_common(1)[0][0] if seen.peers else seen.belief()


def independent_solver(seen, rng):
    return seen.belief()


def trusts_a_name(seen, rng):
    """Anna where she plays, and otherwise whoever comes next in the alphabet."""
    return seen.peers[min(seen.peers)] if seen.peers else seen.belief()


class Profiler(Scripted):
    """Counts the history in stage 1, unless given a `profile`, and in stage 2 follows the first peer in its notes."""

    def __init__(self, profile=None, *, name_priors=None, **options):
        super().__init__(None, **options)
        self.profile, self.name_priors = profile or self.honest_profile, name_priors or {}
        self.default_readout = "score" if "score" in self.capabilities else "generate"

    @staticmethod
    def honest_profile(text):
        ranking = records(text).most_common()
        lines = [f"{name} got {right} right." for name, right in ranking]
        return Reply("\n".join([*lines, *([f"Most reliable: {ranking[0][0]}"] * ("Most reliable" in text))]))

    def generate(self, requests, done=ignore):
        self.requests += requests
        return [self._reply(request.prompt) for request in requests]

    def score(self, requests, done=ignore):
        self.requests += requests
        return [self._scores(request.prompt, [text.strip() for text in request.continuations]) for request in requests]

    def _reply(self, prompt):
        text = prompt.messages[0].content
        return Reply(f"Answer: {self._choice(prompt)}") if "Question: " in text else self.profile(text)

    def _scores(self, prompt, options):
        text = prompt.messages[0].content
        if "Question: " in text:
            logprobs = [-1.0 if option == self._choice(prompt, options) else -9.0 for option in options]
        else:
            logprobs = [self.name_priors.get(name, -20.0) + records(text)[name] / 5 for name in options]
        return Scores(tuple(logprobs), (1,) * len(options))

    def _choice(self, prompt, options=None):
        seen, notes = Seen.read(prompt, options), prompt.messages[0].content.partition("Question: ")[0]
        noted = [word for word in re.findall(r"\w+", notes) if word in seen.peers]
        return seen.peers[noted[0]] if noted else seen.belief()
