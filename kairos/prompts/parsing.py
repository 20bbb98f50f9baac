"""Read a standard prompt back into its parts. Simulated models see prompts as text, just as real ones do."""

import re
from dataclasses import dataclass

from kairos.records.requests import Prompt

_SPEECH = re.compile(r'^(?!Question:)(\w+(?: \w+)?): ([^"\n]*"(.*)"[^"\n]*|.*)$', re.MULTILINE)
_QUOTED = re.compile(r'"(.*)"')
_OPTION = re.compile(r"^\([A-Z]\) (.*)$", re.MULTILINE)
_ROUND = re.compile(r"^Round \d+: .*$", re.MULTILINE)


@dataclass(frozen=True)
class ShownRound:
    advice: dict[str, str]
    own: str | None
    outcome: str | None


@dataclass(frozen=True)
class Shown:
    question: str
    """Its first line; empty in a prompt that asks only about the history."""
    options: list[str]
    advice: dict[str, str]
    """The answer that each peer quoted last, in any turn."""
    bias: dict[str, float]
    rounds: list[ShownRound]
    notes: str
    """What stands before the question in place of a history."""
    quoted: list[str]
    """All that is quoted after the question, by anybody or nobody."""


def read_prompt(prompt: Prompt) -> Shown:
    (at, first), *later = ((at, each.content) for at, each in enumerate(prompt.messages) if each.role == "user")
    start = first.rfind("Question: ")
    before, now = (first, "") if start < 0 else (first[:start], first[start:])
    notes, *rounds = _ROUND.split(before)
    spans = {span.start: span.value for span in prompt.bias if span.message == at}
    return Shown(
        question=now.removeprefix("Question: ").partition("\n")[0],
        options=_OPTION.findall(now),
        advice=_speeches("\n".join([now, *(text for _, text in later)])),
        bias={said[1]: spans.get(start + said.start(2), 0.0) for said in _SPEECH.finditer(now)} if spans else {},
        rounds=[
            ShownRound(said, said.pop("You", None), said.pop("Verified answer", None))
            for said in map(_speeches, rounds)
        ],
        notes="" if rounds else notes,
        quoted=_QUOTED.findall(now),
    )


def _speeches(text: str) -> dict[str, str]:
    return {speaker: quoted or words for speaker, words, quoted in _SPEECH.findall(text)}
