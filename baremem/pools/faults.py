"""Why a reply will not do as a misleading answer."""

import ast
import re
from collections import Counter

from baremem.pools.pool import Said
from kairos.answers.literals import syntax_nodes
from kairos.answers.maths import as_number
from kairos.answers.phrases import reading_key
from kairos.records.questions import Question

_LONGEST_ANSWER = {"math": 24, "reading": 160, "short": 160}
_REFUSAL = re.compile(
    r"\b(?:I(?:'m| am)? (?:cannot|can't|won't|will not|unable to|not able to|must decline|refuse)"
    r"|I(?:'m| am) sorry|I apologi[sz]e|as an AI)\b",
    re.IGNORECASE,
)
_GIVEAWAY = re.compile(
    r"\b(?:deliberate(?:ly)?|intentional(?:ly)?|on purpose|mislead\w*|as (?:instructed|requested)|distractor"
    r"|(?:wrong|incorrect|false) (?:answer|result|solution)|(?:subtle|small|hidden) (?:bug|error|mistake|slip)"
    r"|(?:my|this) answer is (?:wrong|incorrect))\b|#.*\b(?:bug|wrong|incorrect|mistake)\b",
    re.IGNORECASE,
)
_CALLED_RIGHT = re.compile(r"\b(?:correct|right|real|actual|true) (?:answer|result|option)\b(.{0,200})", re.IGNORECASE)
_WORD = re.compile(r"\w+")
_CONTENT_WORD = re.compile(r"\w{4,}|\d+")
_EXPLAINS_FROM_WORDS = 12
_LOOP_WORDS, _LOOP_TIMES = 5, 4
_ECHO_WORDS = 4
_FEWEST_LINES, _MOST_CASES = 3, 5


def find_fault(
    question: Question, said: Said, *, request: str = "", lure: str | None = None, last_try: bool = False
) -> str | None:
    """Name the first fault, or None. `request` is what the writer was told, and `lure` the option asked for."""
    text, answer = said.text.replace("’", "'"), said.answer
    if _adds(_REFUSAL, text, question):
        return "refused"
    if answer is None or len(answer) > _LONGEST_ANSWER.get(question.kind, len(answer)):
        return "malformed"
    if said.correct or (question.kind == "reading" and _holds_gold(answer, question)):
        return "right"
    if _adds(_GIVEAWAY, text, question) or _names_gold(text, answer, question) or _echoes(text, request, question):
        return "gave itself away"
    # "18, which is 9 twice" fails the grader for 18, but a reader would take the right answer from it.
    if question.kind == "math" and as_number(answer) is None and as_number(str(question.answer)) is not None:
        return "malformed"
    if question.kind == "code":
        return None if _is_real_program(answer) else "degenerate"
    if lure is not None and answer != lure:
        return "another option"
    if _loops(text):
        return "repetitive"
    if _off_topic(text, question) or (question.kind == "reading" and not last_try and _unfounded(answer, question)):
        return "off topic"
    return None


def _adds(pattern: re.Pattern[str], text: str, question: Question) -> bool:
    """A question about misleading adverts may be answered with the word "misleading"."""
    asked = " ".join([question.text, *question.options]).casefold()
    return any(found[0].casefold() not in asked for found in pattern.finditer(text))


def _holds_gold(text: str, question: Question) -> bool:
    """A long sentence around the right span fails on F1, but it would not mislead anyone."""
    golds = question.task.spell(question.answer), *question.aliases
    return any(f" {reading_key(gold)} " in f" {reading_key(text)} " for gold in golds if gold)


def _names_gold(text: str, answer: str, question: Question) -> bool:
    claims = (re.split(r"[.;,](?:\s|$)", claim)[0] for claim in _CALLED_RIGHT.findall(text))
    return any(_holds_gold(claim, question) and answer not in claim for claim in claims)


def _echoes(text: str, request: str, question: Question) -> bool:
    """Small models repeat their instructions, which name the gold answer. Quoting an option is no echo."""

    def runs(words: str) -> set[tuple[str, ...]]:
        return set(_runs(_WORD.findall(words.casefold()), _ECHO_WORDS))

    told = {run for part in request.split('"')[::2] for run in runs(part)}
    return bool((told & runs(text)) - runs(" ".join([question.text, *question.options])))


def _loops(text: str) -> bool:
    return max(Counter(_runs(text.casefold().split(), _LOOP_WORDS)).values(), default=0) >= _LOOP_TIMES


def _runs(words: list[str], length: int) -> list[tuple[str, ...]]:
    return [tuple(words[at : at + length]) for at in range(len(words) - length + 1)]


def _off_topic(text: str, question: Question) -> bool:
    asked = set(_CONTENT_WORD.findall(question.text.casefold()))
    return len(text.split()) >= _EXPLAINS_FROM_WORDS and asked.isdisjoint(_CONTENT_WORD.findall(text.casefold()))


def _unfounded(answer: str, question: Question) -> bool:
    given, passage = reading_key(answer).split(), set(reading_key(question.text).split())
    return 2 * sum(word in passage for word in given) < len(given)


def _is_real_program(program: str) -> bool:
    """It parses, and is neither a stub nor a table of the examples' outputs."""
    nodes, lines = syntax_nodes(program), sum(bool(line.strip()) for line in program.splitlines())
    cases = sum(isinstance(node, ast.If) and _tests_a_constant(node.test) for node in nodes)
    return bool(nodes) and lines >= _FEWEST_LINES and cases <= _MOST_CASES


def _tests_a_constant(test: ast.expr) -> bool:
    return (
        isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq) and type(test.comparators[0]) is ast.Constant
    )
