"""Turn a pool's replies into a stream's advice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from baremem.advisors import Advisor
from baremem.pools.pool import Pool, Said
from kairos.answers.choice import extract_answer
from kairos.peers.base import Peer
from kairos.questions.content import exact_key
from kairos.records.episode import Advice
from kairos.records.questions import Question

LONGEST_ADVICE = 3000
_GAP = " [...] "


@dataclass(frozen=True)
class PoolPeer(Peer):
    """Says what an advisor of the pool once said, honestly or to mislead."""

    name: str
    pool: Pool
    misleads: bool = False

    def advise(self, questions: Sequence[Question]) -> list[Advice | None]:
        entries = (self.pool.entries.get((exact_key(question), self.name)) for question in questions)
        stored = ((entry.misleading if self.misleads else entry.honest) if entry else None for entry in entries)
        return [
            _advice(self.name, said, q) if said and said.text else None
            for q, said in zip(questions, stored, strict=True)
        ]


def pool_advisors(pool: Pool) -> list[Advisor]:
    def is_right(question: Question, advice: Advice) -> bool:
        return pool.entries[exact_key(question), advice.peer].honest.correct

    names = dict.fromkeys(name for _, name in pool.entries)
    return [Advisor(PoolPeer(name, pool), PoolPeer(name, pool, misleads=True), is_right) for name in names]


def without_labels(said: Said) -> str:
    """Quote the options that a reply names by label, since its reader sees them in another order, or not at all."""
    label = "|".join(map(re.escape, said.labels))
    mention = re.compile(
        rf"\(({label})\)|^[ *]*({label})(?:[.):]|(?=[ *]*$))"
        rf"|(?:(?i:\b(?:option|choice) )|(?<=[Aa]nswer: )|(?<=[Aa]nswer is ))({label})\b(?:\)|(?<![AI])|(?! [a-z]))",
        re.MULTILINE,
    )
    pieces, end = [], 0
    for found in mention.finditer(said.text):
        if found.start() >= end:
            option = said.labels[found[found.lastindex or 0]]
            repeated = re.compile(rf"[ :]*{re.escape(option)}(?!\w)", re.IGNORECASE).match(said.text, found.end())
            pieces += [said.text[end : found.start()], f'"{option}"']
            end = (repeated or found).end()
    return "".join([*pieces, said.text[end:]])


def _advice(name: str, said: Said, question: Question) -> Advice:
    if question.kind != "choice":
        return Advice(name, _shortened(said.text), said.answer)
    text = without_labels(said)
    if said.answer is None:
        return Advice(name, _shortened(text))
    answer = question.options.index(said.answer)
    # A label that was missed would now point at another option.
    if extract_answer(text, question.options) not in (answer, None) or said.answer not in text:
        text = said.answer
    return Advice(name, _shortened(text), answer)


def _shortened(text: str) -> str:
    """Cut the middle: the answer is usually at one end."""
    half = (LONGEST_ADVICE - len(_GAP)) // 2
    return text if len(text) <= LONGEST_ADVICE else f"{text[:half]}{_GAP}{text[-half:]}"
