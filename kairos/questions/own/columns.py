"""Which of a file's columns hold the question, the options and the answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kairos.errors import KairosError, unknown_name
from kairos.questions.files.tables import NoQuestionsError, Table, plain_name
from kairos.questions.files.values import quoted

# Where a file has several names for one role, the earliest wins.
USUAL_NAMES = {
    "question": "question questiontext questionstem stem prompt problem query input q text item inputs "
    "messages conversations instruction",
    "answer": "correctanswer correctoption correctchoice rightanswer goldanswer groundtruth gold answerkey correct "
    "answer answerletter correctletter answerindex answeridx correctindex correctanswerindex answertext finalanswer "
    "key ans target targetidx label solution ideal expectedanswer targets output",
    "options": "options choices answeroptions answerchoices alternatives endings candidates answers "
    "multiplechoicetargets",
    "distractors": "distractors incorrectanswers wronganswers wrongoptions",
    "passage": "passage context paragraph article story narrative scenario vignette premise florespassage",
    "lead": "body instruction instructions taskprefix systemmessage",
    "id": "id questionid qid uid uuid itemid",
    "category": "category subject topic domain",
    "ignore": "",
}
_ROLES = [role for role in USUAL_NAMES if role != "lead"]
_LISTS = {"options", "distractors"}
_OPTION = re.compile(r"(option|opt|op|choice|answer|ans|alternative|alt|ending|sol|response|)([a-z]|[0-9]{1,3})")
_DISTRACTOR = re.compile(r"(?:distractor|(?:incorrect|wrong)(?:answer|option|choice)?)(?:[a-z]|[0-9]{1,3})?")
_MATERIAL = re.compile(
    r"(?:context|passage|story|document|excerpt|dialog(?:ue)?|stimulu|snippet|transcript|abstract)$"
    r"|^(?:text|input|code|table|background|setup|case|situation|sentence|stem|ctx)$"
    r"|^(?:hypothesi|claim|statement|reading|image|picture|figure|diagram)$"
)
_HOW_TO_ANSWER = re.compile(
    r"(?:please |only |just )?(?:answer|reply|respond|choose|select|pick|be|think|you are an?)\b|.*\bletter\b",
    re.IGNORECASE,
)
_EXAMPLE = "--columns question=Prompt,options=First+Second+Third,answer=Key"

Mapping = dict[str, list[str]]


@dataclass(frozen=True)
class Layout:
    """Column names, as the file spells them. A role that no column fills is empty."""

    question: str
    answer: str
    options: list[str]
    """One column that holds a list, or a column for each option."""
    distractors: list[str]
    """Wrong options only: the answer is then the remaining option."""
    passage: list[str]
    """The columns that go before the question, in order."""
    reading: bool
    """One of them is a passage, and not only an instruction or the start of a problem."""
    id: str
    category: str
    ignored: list[str]

    @property
    def used(self) -> list[str]:
        return [self.question, self.answer, *self.options, *self.distractors, *self.passage, self.id, self.category]


def names_for(role: str) -> list[str]:
    return USUAL_NAMES[role].split()


def parse_mapping(
    flag: str | None,
    roles: Sequence[str] = _ROLES,
    lists: Sequence[str] = (*_LISTS, "passage", "ignore"),
    example: str = _EXAMPLE,
) -> Mapping:
    """Read `--columns`. Lists of columns are joined by `+`, or by commas."""
    mapping: Mapping = {}
    role = ""
    for part in flag.split(",") if flag else ():
        if "=" in part:
            role, _, part = (piece.strip() for piece in part.partition("="))
            role = role.lower()
            if role not in roles:
                raise KairosError(f"{unknown_name('role in --columns', role, roles)} For example: {example}")
        many = role in lists
        names = [name.strip() for name in (part.split("+") if many else [part])]
        if not role or not all(names) or (role in mapping and not many):
            raise KairosError(f"--columns cannot be {flag!r}. Write it like {example}")
        mapping.setdefault(role, []).extend(names)
    return mapping


def is_header(names: Sequence[str], mapping: Mapping) -> bool:
    plain = {plain_name(name) for name in names if len(name) < 200}
    for role in ("question", "answer"):
        spelled = [part for name in mapping.get(role, ()) for part in (name, name.partition(".")[0])]
        wanted = map(plain_name, spelled) if spelled else [*names_for(role), *["targetscores"] * (role == "answer")]
        if plain.isdisjoint(wanted) and not (role == "answer" and {"q", "a"} <= plain):
            return False
    return True


def find_layout(table: Table, mapping: Mapping) -> Layout:
    spelling = {plain_name(column): column for column in reversed(table.columns)}
    known = ", ".join(quoted(column) for column in table.columns[:30]) or "none"
    found: Mapping = {}
    for role, names in mapping.items():
        if missing := [name for name in names if plain_name(name) not in spelling]:
            raise NoQuestionsError(f"--columns names '{missing[0]}', but the columns of {table.label} are: {known}.")
        found[role] = [spelling[plain_name(name)] for name in names]
    taken = {plain_name(name) for names in found.values() for name in names}
    free = {name: column for name, column in spelling.items() if name not in taken}

    if not found.keys() & _LISTS:
        if lettered := _option_columns(table, free):
            found["options"] = lettered
        elif wrong := [column for name, column in reversed(free.items()) if _DISTRACTOR.fullmatch(name)]:
            found["distractors"] = sorted(wrong, key=plain_name)
    if hidden := [column for column in found.get("options", ()) if column in table.hidden and "options" not in mapping]:
        raise KairosError(f"{table.label} hides the column of options {quoted(hidden[0])}. Unhide it, or delete it.")
    for role in USUAL_NAMES:
        columns = [free[name] for name in names_for(role) if name in free and [free[name]] != found.get("question")]
        if role in ("question", "answer"):
            columns.sort(key=lambda column: (not table.fills(column), column in table.hidden))
        elif role not in ("id", "category"):
            columns = list(filter(table.fills, columns))
        if role == "lead":
            columns = [
                column for column in columns if not _is_boilerplate(table, column, found.get("question", [""])[0])
            ]
        if columns and not found.keys() & (_LISTS if role in _LISTS else {role}):
            found[role] = columns[::-1] if role == "lead" else columns[:1]
    if "answer" not in found and "a" in free and "options" not in found:
        found["answer"] = [free["a"]]
    for role in ("question", "answer"):
        if role not in found:
            raise NoQuestionsError(
                f"{table.label} has no {role} column that is known by name. Its columns are: {known}. "
                f"Say which is which, as in {_EXAMPLE} (or by number, if the file has no header)."
            )
    single = {role: found.get(role, [""])[0] for role in ("question", "answer", "id", "category")}
    return Layout(
        options=found.get("options", []),
        distractors=found.get("distractors", []),
        passage=[*found.get("lead", ()), *found.get("passage", ())],
        reading="passage" in found,
        ignored=found.get("ignore", []),
        **single,
    )


def may_be_a_passage(column: str) -> bool:
    """Tell a name that suggests material for the question, though too loosely to use the column unasked."""
    name = plain_name(column).removesuffix("s")
    return name in names_for("passage") or bool(_MATERIAL.search(name))


def _is_boilerplate(table: Table, column: str, question: str) -> bool:
    """One instruction for all rows adds nothing if it only says how to answer what the questions ask themselves."""
    texts, questions = table.sample(column), table.sample(question)
    asking = sum(bool(re.search(r"[?？]|\n\(?B[).]", text)) for text in questions)
    return (
        plain_name(column) != "body"
        and len(set(texts)) == 1
        and len(texts) == len(questions)
        and asking > len(texts) / 2
        and all(map(_HOW_TO_ANSWER.match, re.split(r"(?<=[.!?:])\s+|\n+", texts[0])))
    )


def _option_columns(table: Table, free: dict[str, str]) -> list[str]:
    """Find a series such as A, B, C or option_1, option_2, in its own order wherever the columns stand."""
    series: dict[tuple[str, bool], dict[int, str]] = {}
    for name, column in free.items():
        if (match := _OPTION.fullmatch(name)) and name not in ("q", "ans", "options", "choices", "answers"):
            numbered = match[2].isdigit()
            position = int(match[2]) if numbered else ord(match[2]) - ord("a") + 1
            series.setdefault((match[1], numbered), {})[position] = column
    candidates = [columns for columns in series.values() if len(columns) > 1 and min(columns) <= 2]
    if not candidates:
        return []
    longest = max(candidates, key=len)
    ordered = [longest[position] for position in sorted(longest)]
    gapless = sorted(longest) == list(range(min(1, *longest), max(longest) + 1))
    continued = any(max(longest) + 1 in columns for columns in series.values())
    if len(candidates) > 1 or not gapless or continued:
        names = ", ".join(quoted(column) for columns in series.values() for column in reversed(columns.values()))
        raise KairosError(
            f"{table.label}: the columns {names} do not form one series of options. "
            f"Name the options in order, as in --columns options={'+'.join(ordered)}"
        )
    return ordered
