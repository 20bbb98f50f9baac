"""Requests for a model, made briefly."""

from kairos import GenerateRequest
from kairos.records.requests import Message, Prompt


def ask(text="Hello?", sample=0, *, system=None, max_tokens=50, temperature=0.7, seed=1, **fields):
    messages = (*([Message("system", system)] if system else []), Message("user", text))
    return GenerateRequest(Prompt(messages), max_tokens, temperature, seed, sample, **fields)


def batch(questions, samples=1):
    return [ask(f"Question {index:03}?", sample) for index in range(questions) for sample in range(samples)]


def texts(replies):
    assert {reply.status for reply in replies} <= {"ok"}, replies
    return [reply.text for reply in replies]
