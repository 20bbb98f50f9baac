"""Choose a question's distractors from a model's proposals and from rules, and build the multiple-choice question.

The aim is options among which the gold answer is equally likely to be any one. Rules fall short of it where an edited
sentence has a typo, where a boolean is really a choice of two, and where an empty value only asks for the type.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Literal, TypedDict

from kairos.answers.literals import NOT_A_LITERAL, parse_literal, spell_literal
from kairos.answers.markup import unstyled
from kairos.questions.convert.checks import fault, gives_itself_away, is_literal
from kairos.questions.convert.formulas import braced, formula_near_misses, in_style_of, is_lone_number
from kairos.questions.convert.values import value_near_misses
from kairos.questions.convert.words import word_near_misses
from kairos.records.questions import Question
from kairos.seeding import rng_for

_QUOTED_LITERAL = re.compile(r"""'[^'\n]*'|"[^"\n]*"|(?<![\w\])])\[[^\[\]\n]*\]|\{[^{}\n]*\}""")
_ATTEMPTS, _ATTEMPTS_PER_WIDENING = 60, 10


class Distractor(TypedDict):
    origin: Literal["model", "rule", "reviewer"]
    accepted: bool


def convert_by_rule(question: Question, seed: int, options: int = 4) -> Question | None:
    """Give an open-ended question options without a model. Return None when no rule suits its answer."""
    return convert_with(question, (), seed, options)


def convert_with(question: Question, proposals: Sequence[str], seed: int, options: int = 4) -> Question | None:
    """Use the most frequent fit proposals, and fill in by rule. A question that has options is returned as it is."""
    if question.kind == "choice":
        return question
    if question.kind == "code" or not str(question.answer).strip():
        return None
    gold = str(question.answer).strip()
    # Rules copy a formula's spelling, so it needs evening out only beside a model's.
    keeps_spelling = question.kind == "math" and not proposals
    question = replace(question, answer=braced(gold) if keeps_spelling else restyled(question, gold))
    rng = rng_for(seed, "distractors", question.id, question.text)
    proposed: list[str] = []
    for proposal, _ in Counter(restyled(question, proposal) for proposal in proposals).most_common():
        if len(proposed) == options - 1:
            break
        if not gives_itself_away(question, proposal) and not fault(question, proposal, proposed):
            proposed.append(proposal)
    decoys = _quoted_input(question) if not proposed and options >= 4 else []
    filled = fill_by_rule(question, proposed + decoys, options - 1 - len(proposed + decoys), rng)
    if decoys:
        filled = decoys + filled if filled else fill_by_rule(question, [], options - 1, rng)
    if filled is None:
        return None
    distractors = {text: Distractor(origin="model", accepted=False) for text in proposed}
    distractors |= {text: Distractor(origin="rule", accepted=False) for text in filled}
    texts = [str(question.answer), *distractors]
    rng.shuffle(texts)
    return with_options(question, texts, distractors)


def with_options(
    question: Question, options: Sequence[str], distractors: Mapping[str, Distractor], rejected: Sequence[str] = ()
) -> Question:
    conversion = {
        "format": 1,
        "kind": question.kind,
        "aliases": list(question.aliases),
        "distractors": [{"text": text, **distractor} for text, distractor in distractors.items()],
        "rejected": list(rejected),
    }
    reviewed = all(distractor["accepted"] for distractor in distractors.values())
    return replace(
        question,
        options=tuple(options),
        answer=options.index(str(question.answer)),
        kind="choice",
        aliases=(),
        extra=question.extra | {"conversion": conversion, "reviewed": reviewed},
    )


def open_form(question: Question) -> Question:
    """Undo a conversion."""
    conversion = question.extra["conversion"]
    gold = question.task.spell(question.answer)
    return replace(question, options=(), answer=gold, kind=conversion["kind"], aliases=tuple(conversion["aliases"]))


def restyled(question: Question, answer: str) -> str:
    """Spell an answer as the gold one is spelled, so that typography tells nothing."""
    answer, gold = answer.strip(), str(question.answer).strip()
    if is_literal(question):
        value = parse_literal(answer)
        return answer if value is NOT_A_LITERAL else spell_literal(value)
    if is_lone_number(gold):
        return answer if answer == gold else in_style_of(gold, answer)
    if question.kind != "math":
        return answer[:1].upper() + answer[1:] if gold[:1].isupper() else answer
    answer = re.sub(r"\\(?:left|right)(?![a-z])", "", re.sub(r"\\[dt]frac", r"\\frac", braced(answer)))
    if r"\frac" in gold.replace("dfrac", "frac"):
        answer = re.sub(r"^(-?)(\d+)/(\d+)$", r"\1\\frac{\2}{\3}", answer)
    if re.fullmatch(r"\\text\{[^{}]*\}", gold):
        return rf"\text{{{unstyled(answer)}}}"
    answer = re.sub(r"(?<=[(\[]) | (?=[)\]])|(?<=[\d}]) (?=\\(?:sqrt|pi))", "", " ".join(answer.split()))
    return re.sub(r"(?<=[\w})])(?<!matrix\}) ?([-+=]) ?", r" \1 ", re.sub(r", ?(?!\\!|\d{3})", ", ", answer))


def fill_by_rule(
    question: Question, kept: Sequence[str], wanted: int, rng: Random, banned: Sequence[str] = ()
) -> list[str] | None:
    """Return `wanted` further distractors, or None."""
    gold = str(question.answer)
    for attempt in range(_ATTEMPTS):
        # Near misses of the gold answer alone would point at it, so the kept distractors get their share.
        anchors = rng.sample([gold, *kept], len(kept) + 1)
        shares = Counter(anchors[index % len(anchors)] for index in range(wanted))
        spare = attempt // _ATTEMPTS_PER_WIDENING  # Look further out when the nearest are taken.
        made = []
        draw = rng.random()  # Changing every anchor alike keeps the anchors from being the most typical options.
        for anchor, share in shares.items():
            misses = _near_misses(question, anchor, share + spare, Random(draw))
            made += rng.sample(misses, min(share, len(misses)))
        if len(made) == wanted and not any(
            fault(question, text, [*kept, *banned, *made[:index]]) for index, text in enumerate(made)
        ):
            return made
    return None


def _quoted_input(question: Question) -> list[str]:
    """Return the question's last fit literal, if it has one.

    Programs often return their input unchanged. Without this decoy, an option copied from the question would be right.
    """
    if not is_literal(question) or not parse_literal(str(question.answer)):
        return []
    for match in reversed(_QUOTED_LITERAL.findall(question.text)):
        text = restyled(question, match)
        if parse_literal(text) and not gives_itself_away(question, text) and not fault(question, text, []):
            return [text]
    return []


def _near_misses(question: Question, answer: str, wanted: int, rng: Random) -> list[str]:
    if is_literal(question):
        value = parse_literal(answer)
        return [] if value is NOT_A_LITERAL else list(map(spell_literal, value_near_misses(value, wanted, rng)))
    if question.kind == "math" or is_lone_number(answer):
        return formula_near_misses(answer, wanted, rng) or word_near_misses(answer, wanted, rng)
    return word_near_misses(answer, wanted, rng)
