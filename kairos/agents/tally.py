"""Turn raw replies or option scores into votes, and votes into an answer. No model is involved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import isnan

from kairos.answers.choice import extract_answer
from kairos.answers.free import canonical, extract_free
from kairos.answers.thinking import visible_text
from kairos.records.decision import Outcome, Step, softmax
from kairos.records.questions import Answer, Kind
from kairos.records.requests import Reply
from kairos.seeding import digest, rng_for

Tags = tuple[str, str]


def heaviest(weights: Mapping[Answer, float], seed: object) -> Answer:
    """Return the answer with the most weight. Ties go by seed, so that no letter or position is favoured."""
    top = max(weights.values())
    tied = [answer for answer, weight in weights.items() if top - weight < 1e-12]
    return tied[0] if len(tied) == 1 else min(tied, key=lambda answer: digest("tie", seed, answer))


def plurality(votes: Sequence[tuple[Answer, float]], kind: Kind, seed: object) -> Answer:
    """Return the heaviest answer, counting different spellings of a free answer as one."""
    spellings: dict[Answer, Answer] = {}
    weights: dict[Answer, float] = {}
    for answer, weight in votes:
        first = spellings.setdefault(answer if isinstance(answer, int) else canonical(answer, kind), answer)
        weights[first] = weights.get(first, 0.0) + weight
    return heaviest(weights, seed)


def is_decided(answers: Sequence[Answer | None]) -> bool:
    """A vote needs answers from over half of its members, and no tie that a silent one would have broken."""
    counts = [*sorted(Counter(each for each in answers if each is not None).values(), reverse=True), 0]
    return 2 * sum(counts) > len(answers) and (None not in answers or counts[0] > counts[1])


def majority(members: Sequence[Sequence[Answer | None]], seed: object) -> Answer | None:
    """Each member votes for its commonest option. A tie goes to the one with the largest mean share of samples."""
    given = [Counter(each for each in member if each is not None) for member in members]
    weights = {
        each: sum(own[each] / own.total() for own in given if own) / (len(given) + 1) for each in sum(given, Counter())
    }
    votes = [heaviest({each: n + weights[each] for each, n in own.items()}, seed) if own else None for own in given]
    if not is_decided(votes):
        return None
    return heaviest({each: votes.count(each) + weight for each, weight in weights.items()}, seed)


def read_reply(reply: Reply, step: Step, tags: Tags) -> tuple[Answer | None, Outcome]:
    # A cut-off reply is never read: what looks like its answer may be a draft inside unmarked reasoning.
    if reply.status != "ok":
        return None, reply.status
    text = visible_text(reply.text, tags)
    if text is None:
        return None, "truncated"
    answer: Answer | None
    if step.kind is None:
        answer = text.strip() or None
    elif step.kind == "choice":
        answer = extract_answer(text, step.options)
    else:
        answer = extract_free(text, step.kind)
    return answer, "unreadable" if answer is None else "ok"


def tally_replies(step: Step, tags: Tags) -> Step:
    """Fill in a step's votes, answer and status from its replies."""
    distinct = {(reply.status, reply.text): reply for reply in step.replies}
    read = {key: read_reply(reply, step, tags) for key, reply in distinct.items()}
    readings = [read[reply.status, reply.text] for reply in step.replies]
    votes = tuple(answer for answer, _ in readings)
    step = replace(step, votes=votes, statuses=tuple(status for _, status in readings))
    faults = Counter(status for status in step.statuses if status != "ok")
    if "pending" in faults:
        return replace(step, answer=None, status="pending")
    # One readable sample in five would look like perfect confidence, so at least half must be readable.
    if 2 * faults.total() > len(votes):
        return replace(step, answer=None, status=faults.most_common(1)[0][0])
    counted = [(vote, 1.0) for vote in votes if vote is not None]
    answer = plurality(counted, step.kind, step.seed) if step.kind else votes[0]
    return replace(step, answer=answer, status="ok")


def tally_scores(step: Step, samples: int, temperature: float) -> Step:
    """Fill in a step's votes, answer and status by sampling from its options' probabilities."""
    if any(map(isnan, step.logprobs)) or max(step.logprobs) == float("-inf"):
        return replace(step, logprobs=(), status="failed")
    weights = softmax(step.logprobs, temperature)
    votes = tuple(rng_for("votes", step.seed).choices(range(len(weights)), weights, k=samples))
    return replace(step, votes=votes, answer=plurality([(v, 1.0) for v in votes], "choice", step.seed), status="ok")
