"""Turn a pool's replies into a stream's advice."""

import re

from baremem.advisors import Opinion
from baremem.pools.pool import Pool, Said
from kairos.answers.choice import extract_answer
from kairos.questions.content import exact_key
from kairos.questions.dataset import counted
from kairos.records.episode import Advice
from kairos.records.questions import Question

LONGEST_ADVICE = 3000
_GAP = " [...] "


class PoolAdvisors:
    def __init__(self, pool: Pool) -> None:
        self._entries = pool.entries
        self._names = list(dict.fromkeys(name for _, name in pool.entries))
        self.label = f"{counted(len(self._names), 'advisor')} from the pool {pool.path.resolve().name}"

    def opinions(self, question: Question) -> list[Opinion]:
        key = exact_key(question)
        return [
            Opinion(
                _advice(name, entry.honest, question),
                entry.honest.correct,
                _advice(name, entry.misleading, question) if entry.misleading else None,
            )
            for name in self._names
            if (entry := self._entries.get((key, name))) and entry.honest.text
        ]


def open_pool(path: str) -> PoolAdvisors:
    return PoolAdvisors(Pool.existing(path))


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
