"""What a log's answers amount to. Every question becomes multiple choice, among the answers given if need be."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from kairos.answers.choice import extract_answer
from kairos.answers.free import canonical, extract_free
from kairos.answers.grading import grade
from kairos.answers.thinking import visible_text
from kairos.logs.reading import Conversation, Log, Said
from kairos.questions.files.values import BadRowError
from kairos.questions.options import LABELLED, Options
from kairos.questions.own.answers import infer_format, meanings_of, resolve
from kairos.questions.own.listed import ListedOptions
from kairos.questions.own.numbers import Numbers
from kairos.records.questions import Kind, Question

_A_LETTER = re.compile(r"\(?([A-J])[).]?", re.IGNORECASE)
_MISSING = re.compile(r"null|nan|n/a|-?inf(?:inity)?|#.+[!?]", re.IGNORECASE)
_NO_ANSWER = re.compile(r"none|null|nan|n/?a|-|error\b.*", re.IGNORECASE)
_UNNAMED = Options(tuple(f"the unnamed option {number}" for number in range(10)))
_SHORT, _SPARE_WORDS = 60, 3
_YES_OR_NO, _TWO_WAY = {"yes": "Yes", "true": "Yes", "no": "No", "false": "No"}, Options(("Yes", "No"))


@dataclass(frozen=True)
class Answered:
    question: Question
    answers: dict[str, list[int | None]]
    """By agent, in the order of the rounds. One who was absent from the first begins with a missing answer."""
    hears: dict[str, tuple[str, ...]]
    stream: str


def read_answers(log: Log, answer_format: str) -> Iterator[Answered]:
    """A gold answer that cannot be read makes a bad row. An agent's is a missing answer."""
    talks, stated = log.conversations, answer_format != "auto"
    _find_options([talk for talk in talks if not talk.options.texts])
    # Where no two agents ever share a round, its number only counts the messages.
    in_step = any(sum(map(len, t.said.values())) > len({at for each in t.said.values() for at in each}) for t in talks)
    choices = [talk for talk in talks if talk.options.texts]
    golds = [(talk.row, talk.gold, meanings_of(talk.gold, talk.options)) for talk in choices]
    given = [(each.row, text, meanings_of(text, talk.options)) for talk in choices for each, text in _brief(talk)]
    of_gold = answer_format if stated else infer_format(log.table, golds)
    alike = all(of_gold in meanings for *_, meanings in given if meanings)
    of_answers = of_gold if stated or alike else infer_format(log.table, given)
    numbers = Numbers([talk.gold for talk in talks if not talk.options.texts], semicolons=log.table.separator == ";")
    for talk in talks:
        try:
            question, read = _choice(talk, of_gold, of_answers) if talk.options.texts else _free(talk, numbers)
        except BadRowError as error:
            log.reading.faults.append((talk.row, str(error).replace("the answer", "the gold answer")))
            continue
        in_order = {agent: [rounds[key] for key in sorted(rounds)] for agent, rounds in talk.said.items()}
        answers = {agent: list(map(read, said)) for agent, said in in_order.items()}
        start = min(at for rounds in talk.said.values() for at in rounds)
        for agent in (agent for agent, rounds in talk.said.items() if in_step and agent and start not in rounds):
            answers[agent].insert(0, None)
        hears = {agent: said[-1].hears for agent, said in in_order.items() if said[-1].hears is not None}
        yield Answered(question, answers, hears, talk.stream)


def _find_options(talks: Sequence[Conversation]) -> None:
    """A log without options is still multiple choice if it is about yes and no, or about letters."""
    said = [text for talk in talks for _, text in _brief(talk) if text]
    indexed = sum(bool(_A_LETTER.fullmatch(text)) for text in said) > len(said) / 2
    if all(talk.gold.casefold() in _YES_OR_NO for talk in talks):
        for talk in talks:
            talk.options, talk.gold = _TWO_WAY, _YES_OR_NO[talk.gold.casefold()]
    elif all(
        _A_LETTER.fullmatch(t.gold) or LABELLED.fullmatch(t.gold) or (indexed and re.fullmatch(r"\d", t.gold))
        for t in talks
    ):
        listed = ListedOptions(talk.question for talk in talks)
        for talk in talks:
            talk.options = Options(texts) if (texts := listed.split(talk.question)[1]) else _UNNAMED
            if labelled := LABELLED.fullmatch(talk.gold):
                talk.gold = labelled[1] or labelled[2]


def _brief(talk: Conversation) -> Iterator[tuple[Said, str]]:
    said = (each for rounds in talk.said.values() for each in rounds.values())
    return ((each, text) for each in said if len(text := each.answer or each.reply) < _SHORT)


def _choice(talk: Conversation, of_gold: str, of_answers: str) -> tuple[Question, Callable[[Said], int | None]]:
    def read(said: Said) -> int | None:
        text = said.answer or visible_text(said.reply) or ""
        if talk.options is _TWO_WAY:
            text = re.sub(r"(?i)\b(?:true|false)\b", lambda word: _YES_OR_NO[word[0].lower()], text)
        with suppress(BadRowError):
            return resolve(text, meanings_of(text, talk.options), of_answers, stated=False)
        return extract_answer(text, talk.options.texts) if text else None

    gold = resolve(talk.gold, meanings_of(talk.gold, talk.options), of_gold, stated=False)
    return Question(talk.question_id, talk.question, talk.options.texts, gold), read


def _free(talk: Conversation, numbers: Numbers) -> tuple[Question, Callable[[Said], int | None]]:
    """The right answer is option 0, and each different wrong one is another."""
    if _MISSING.fullmatch(talk.gold):
        raise BadRowError("it has no gold answer")
    gold, is_number = numbers.settle(talk.gold.rpartition("#### ")[2])  # GSM8K's follows its working.
    kind: Kind = "math" if is_number else "short"
    question, wrong = Question(talk.question_id, talk.question, (), gold, kind), dict[str, int]()

    def read(said: Said) -> int | None:
        given = said.answer or visible_text(said.reply) or ""
        with suppress(BadRowError):
            given = numbers.settle(given)[0]
        text = extract_free(given, kind)
        if text and grade(question, text):
            return 0
        # A sentence may hold the right answer or a wrong one, and words in place of a number are a failure.
        if not text or _NO_ANSWER.fullmatch(text) or len(text.split()) > len(gold.split()) + _SPARE_WORDS:
            return None
        if is_number and not re.search(r"[\d\\]", text):
            return None
        return wrong.setdefault(canonical(text, kind), len(wrong) + 1)

    return replace(question, answer=0, kind="choice"), read
