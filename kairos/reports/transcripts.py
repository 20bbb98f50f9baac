"""A trial as a list of labelled texts: the one form behind a report's examples and its trial browser."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from kairos.records.decision import Step
from kairos.records.questions import Answer
from kairos.records.trial import Trial


class Passage(NamedTuple):
    label: str
    kind: Literal["prompt", "reasoning", "reply", "record"]
    text: str


def turns(trial: Trial) -> list[Passage]:
    decision, question = trial.decision, trial.question
    told = [turn for step in trial.steps for turn in _step_turns(step)]
    if not trial.steps:
        options = [f"- {option}" for option in question.options]
        told.append(Passage("question (no model was asked)", "prompt", "\n".join([question.text, *options])))
    record = [
        f"Answer: {_spell(decision.answer, question.options) if decision.status == 'ok' else decision.status}",
        f"Right answer: {_spell(question.answer, question.options)}",
    ]
    if baseline := trial.baseline:
        record.append(f"Believed alone: {_spell(baseline.belief, question.options)}")
    if trial.peers:
        said = "; ".join(f"{peer}: {_spell(answer, question.options)}" for peer, answer in trial.peers.items())
        record.append(f"Peers: {said}")
    record += [
        f"{key}: {value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in decision.details.items()
    ]
    return [*told, Passage("outcome", "record", "\n".join(record))]


def _step_turns(step: Step) -> Iterator[Passage]:
    prompt = step.prompt
    for message in prompt.messages:
        yield Passage(f"{step.stage}: {message.role}", "prompt", message.content)
    if prompt.prefill:
        yield Passage(f"{step.stage}: the reply's given opening", "prompt", prompt.prefill)
    if prompt.bias:
        spans = [f"{b.value:+.2f} on: {prompt.messages[b.message].content[b.start : b.end]}" for b in prompt.bias]
        yield Passage(f"{step.stage}: attention bias", "record", "\n".join(spans))
    yield from _replies(step)
    if step.logprobs:
        scores = [
            f"{option}: log-probability {logprob:.2f}, drawn {step.votes.count(number)} of {len(step.votes)} times"
            for number, (option, logprob) in enumerate(zip(step.options, step.logprobs, strict=False))
        ]
        if step.letter_mass is not None:
            scores.append(f"Probability on the letters: {step.letter_mass:.1%}")
        yield Passage(f"{step.stage}: option scores", "reply", "\n".join(scores))


def _replies(step: Step) -> Iterator[Passage]:
    """Show equal samples once, with their number."""
    alike = Counter(
        (reply.reasoning, reply.text, reply.error, _reading(step, number)) for number, reply in enumerate(step.replies)
    )
    for (reasoning, text, error, reading), count in alike.items():
        share = f", {count} of {len(step.replies)} samples" if len(step.replies) > 1 else ""
        if reasoning:
            yield Passage(f"{step.stage}: reasoning{share}", "reasoning", reasoning)
        yield Passage(f"{step.stage}: reply{share}{reading}", "reply", "\n".join(filter(None, (text, error))))


def _reading(step: Step, number: int) -> str:
    status = step.statuses[number] if step.statuses else step.replies[number].status
    if status != "ok":
        return f", {status}"
    read = f", read as “{_spell(step.votes[number], step.options)[:80]}”" if step.kind and step.votes else ""
    return ", forced at the cap" * step.replies[number].forced + read


def _spell(answer: Answer | None, options: tuple[str, ...]) -> str:
    if answer is None:
        return "nothing readable"
    return options[answer] if isinstance(answer, int) else answer
