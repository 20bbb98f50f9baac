"""Read a free answer from a reply, and spell it one way so that votes can be counted."""

import ast
import re
import textwrap

from kairos.answers.literals import NOT_A_LITERAL, parse_literal, spell_literal, syntax_nodes
from kairos.answers.markup import BOXED, unstyled
from kairos.answers.maths import as_number, math_key
from kairos.answers.phrases import reading_key, short_key
from kairos.answers.thinking import visible_text
from kairos.answers.voices import invents_question, is_asserted, is_other_speaker, is_reported
from kairos.records.questions import Kind

_MARKER = re.compile(
    r"<answer>|\[ANSWER\]|^#### (?=[-$\d])|(?:\bfinal |^[#*_ ]{0,8}|(?<=[.!] ))answer[*_]{0,2} ?[:：](?:\*\*|__)?"
    r"|\banswer is\b(?! (?:not|found|based on|stated|supported|mentioned)\b)[*_]{0,2}(?::(?:\*\*)?)?",
    re.IGNORECASE | re.MULTILINE,
)
_NEXT_QUESTION = re.compile(r"^(?:Question|Q):", re.MULTILINE)
_MARKER_END = re.compile(r"</answer>|\[/ANSWER\]|\. I hope it is correct", re.IGNORECASE)
_END_OF_CLAIM = re.compile(r"(?<![A-Z])(?<!\b[A-Z][a-z])(?<!Mrs)\. (?=[A-Z])|,? (?:because|since) ")
_FENCE = re.compile(r"^[ \t]*```[ \t]*(\w*)[^\n`]*\n(.*?)(?:```[ \t]*$|\Z)", re.MULTILINE | re.DOTALL)
_ONLY_DELIMITER = re.compile(r"```\w*|\$\$|\\\[|\*\*")
_WRAPPED = re.compile(r"\*\*(.+)\*\*|__(.+)__|`+([^`]+)`+|\$+([^$]+)\$+|\\\((.+)\\\)|\\\[(.+)\\\]|“([^“”]+)”")
_NUMBER = re.compile(
    r"(?<![\w.])[-−]?[$£¥₠-₿]?(?:(?:\d{1,3}(?:[ \xa0\u202f]\d{3})+(?!\d)|\d+)(?:(?:[.,'’]|\{,\})\d+)*(?:/\d+)?|\.\d+)"
)
_CHANGES_NUMBER = re.compile(r"(?:\bnot|n't|\bthan|\bnegative) $", re.IGNORECASE), re.compile(r" and a half\b")
"""Words before a number, and after it, that make it something other than the answer."""
_REMARK = re.compile(r"\. [A-Z].*| \((?=[^()]*[a-z]{3})(?!or\b)[^()\\]*\)$")
_PROSE = re.compile(r"(?<![\\\w{])[A-Za-z]{2,} [A-Za-z$\d]")
_REFUSAL = re.compile(
    r"(?:(?:I'm )?sorry,? (?:but )?)?I(?:'m| am)? (?:do not know|don't know|cannot|can't|unable to|not sure)\b"
    r"|(?:\.\.\.|…|<(?:your )?answer>)$",
    re.IGNORECASE,
)
_LONGEST_ANSWER = 20_000


def extract_free(reply: str, kind: Kind) -> str | None:
    """Return the answer that a reply gives, or None when it gives none."""
    text = visible_text(reply)
    if not text:
        return None
    if kind == "code":
        return _program(text)
    text = _before_next_question(text)
    answer = _marked(text, is_math=kind == "math")
    if answer is None:
        answer = _unmarked(text, kind)
    elif kind == "math":
        answer = _without_prose(answer)
    return answer if answer and not _REFUSAL.match(answer) else None


def canonical(answer: str, kind: Kind) -> str:
    """Return one spelling for answers that plainly agree. Symbolic equality is left to grading."""
    if kind == "math":
        return math_key(answer)
    if kind == "reading":
        return reading_key(answer)
    if kind == "code":
        return "\n".join(line.rstrip() for line in answer.strip().splitlines() if line.strip())
    if answer.startswith(("'", '"', "[", "(", "{", "b'")) and (value := parse_literal(answer)) is not NOT_A_LITERAL:
        return spell_literal(value, by_value=True)
    return short_key(answer)


def _before_next_question(text: str) -> str:
    """Cut a reply that has answered and then gone on to invent another question."""
    first = _MARKER.search(text)
    question = _NEXT_QUESTION.search(text, first.end()) if first else None
    return (
        text[: question.start()]
        if first and question and invents_question(text, first.end(), question.start())
        else text
    )


def _marked(text: str, is_math: bool) -> str | None:
    """Return what follows the writer's last answer marker. A label outranks "the answer is" in a later remark."""
    markers = list(_MARKER.finditer(text))
    markers.sort(key=lambda marker: not marker[0].lower().startswith("answer is"))
    last_box = next(reversed(list(BOXED.finditer(text))), None)
    for marker in reversed(markers):
        start, end = marker.span()
        in_sentence = marker[0].lower().startswith("answer is")
        if last_box and is_math and (last_box.start() > start or in_sentence):
            break
        if in_sentence and not is_asserted(text, start, end):
            continue
        if start and is_other_speaker(text[max(text.rfind("\n", 0, start) + 1, start - 200) : start]):
            continue
        rest = _MARKER_END.split(text[end : end + _LONGEST_ANSWER], maxsplit=1)[0]
        lines = (line.strip() for line in rest.splitlines())
        line = next((line for line in lines if line and not _ONLY_DELIMITER.fullmatch(line)), "")
        if line.count("**") == 1 and line.endswith(("**", "**.")):
            line = line.replace("**", "")  # The bold began before the marker.
        if in_sentence and not line.startswith(("'", '"', "[", "{")):
            line = _END_OF_CLAIM.split(line, maxsplit=1)[0]
        box = BOXED.search(line)
        if is_math and not (start or box) and marker[0].lower() == "answer:" and _opens_working(line, rest):
            continue
        return _unwrapped(_content(box, is_math) if box else line)
    return _content(last_box, is_math) if last_box else None


def _content(box: re.Match[str], is_math: bool) -> str:
    return (box[1] if is_math else unstyled(box[1])).strip()


def _opens_working(line: str, rest: str) -> bool:
    """Some models head their whole solution with "Answer:", so its first line is only the first step."""
    goes_on = len(rest.strip().splitlines()) > 1
    is_step = re.match(r"1[.)] \D", line) or (_PROSE.search(line) and "\\" not in line and not _NUMBER.search(line))
    return goes_on and bool(is_step)


def _without_prose(answer: str) -> str:
    """Return the number that a sentence, or a number with a remark, plainly gives."""
    if as_number(answer) is not None:
        return answer
    if as_number(bare := _REMARK.sub("", answer, count=1)) is not None:
        return bare
    numbers = list(_NUMBER.finditer(answer))
    plain = _PROSE.search(answer) and "\\" not in answer and len(numbers) == 1 and not _is_changed(numbers[0])
    return numbers[0][0] if plain else answer


def _is_changed(number: re.Match[str]) -> bool:
    before, after = _CHANGES_NUMBER
    start, end = number.span()
    return bool(before.search(number.string, max(0, start - 12), start) or after.match(number.string, end))


def _unmarked(text: str, kind: Kind) -> str | None:
    lines = [line.strip() for line in text.splitlines() if line.strip() and not _ONLY_DELIMITER.fullmatch(line.strip())]
    if not lines:
        return None
    if kind != "math":
        # A span is usually given first and then explained; a worked answer comes last.
        first = next((line for line in lines if not line.endswith(":")), lines[0])
        return _unwrapped(first if kind == "reading" else lines[-1])
    last = _unwrapped(lines[-1])
    if not _PROSE.search(last) and "=" not in last and (len(lines) == 1 or re.search(r"\d", last)):
        return last
    numbers = list(_NUMBER.finditer(text))
    if not numbers or _REFUSAL.match(last) or is_reported(text, *numbers[-1].span()) or _is_changed(numbers[-1]):
        return None
    # The last number of a formula, such as the 2 of \frac{1}{2}, is not the formula's value.
    formula = re.search(r"\$([^$]*\\[^$]*)\$\.?$", lines[-1])
    return formula[1].rpartition("=")[2].strip() if formula else numbers[-1][0]


def _unwrapped(answer: str) -> str:
    for _ in range(3):
        answer = answer.strip()
        if not answer.endswith(".."):
            answer = answer.removesuffix(".")
        wrapped = _WRAPPED.fullmatch(answer)
        if not wrapped:
            break
        answer = wrapped[wrapped.lastindex or 0]
    return answer.strip()


def _program(text: str) -> str | None:
    """Return the last Python fence, else the last unnamed fence or the whole reply if it is a program."""
    fences = [(language.lower(), textwrap.dedent(code).strip("\n")) for language, code in _FENCE.findall(text)]
    named = [code for language, code in fences if language in ("python", "python3", "py") and code.strip()]
    if named:
        return named[-1]
    unnamed = [code for language, code in fences if not language]
    return next((code for code in reversed([text, *unnamed]) if _is_program(code)), None)


def _is_program(code: str) -> bool:
    return any(isinstance(node, ast.Call | ast.FunctionDef) for node in syntax_nodes(code))
