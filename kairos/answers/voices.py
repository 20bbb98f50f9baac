"""Tell what a reply asserts from what it quotes, recalls, supposes or denies."""

import re

from kairos.answers.languages import ANSWER, CORRECTION, SAYS

_REACH = 160  # How far back a rule looks. A bound keeps the reading of long replies linear.

_ROLES = "peer|agent|player|participant|advis[eo]r|expert|model|user|student|person|friend|colleague|teammate|speaker"
_PEOPLE = (
    rf"(?i:(?:{_ROLES})s?|others?|they|he|she|you|every(?:one|body)|some(?:one|body)?|many|most|people|them|group"
    r"|majority|consensus|rest|team|crowd|panel|who|both|all|one)"
)
_THINGS = (
    "I|We|My|Me|The|This|That|These|It|Which|So|And|But|Now|Then|Thus|Therefore|Hence|Also|Still|Actually|After|On|Upon"
    "|Let|To|In|A|An|Evidence|Logic|Science|Physics|Math|Research|Data|Analysis|Everything|Calculation|Reasoning|Final"
)
_NAME = rf"(?!(?:{_THINGS})\b)[A-ZÀ-Þ][\w-]+"
_REPORTS = (
    r"(?:say(?:s|ing)?|said|think(?:s|ing)?|(?<!some )thought|believ(?:es?|ed|ing)"
    r"|wr(?:ites?|ote|itten)|told|tell(?:s|ing)?"
    r"|(?:claim|insist|suggest|assert|maintain|reckon|report|pick|select|favou?r|guess|recommend|want|answer(?=ed))"
    r"(?:s|ed|ing)?|(?:argu|stat|vot|agre|propos|conclud|declar|assum|decid|urg)(?:es?|ed|ing)|cho(?:se|oses?|sen)"
    r"|feels?|felt|replie[sd]|gave|(?:went|goes|going|go) (?:with|for)|(?:is|are|seems?) (?:\w+ )?"
    r"(?:sure|certain|convinced|confident|adamant|wrong|mistaken))"
)
_NOT_THEM = "I|we|me|can|evidence|data|(?:calculation|fact|clue|result|sign|method)s?"
_SOMEONE = rf"\b(?:{_PEOPLE}|{_NAME})(?:'\w+)? (?:(?!(?:{_NOT_THEM})\b)[\w'#]+ ){{0,4}}?"
_SOMEONE_SAYS = re.compile(
    rf"(?:{_SOMEONE}{_REPORTS}"
    r"|^ ?(?:says|said|thinks|believes|claims|insists|argues|wrote|saying|claiming))\b"
)
_SOURCE = rf"(?:(?:the|my|our|other) ){{0,3}}(?:{_PEOPLE}|{_NAME})\b"
_ACCORDING_TO = re.compile(
    rf"^ ?(?:To|For) (?:them|him|her|the (?:others|group|peers))\b|^ ?To {_NAME},? the\b"
    rf"|\b(?:[Aa]ccording to|[Pp]er) {_SOURCE}|\b[Ii]n (?:their|his|her|\w+'s) (?:view|opinion)"
)
_CREDITED_AFTER = re.compile(
    rf"""[,.]?["']?,? \(?(?:according to|says?|said|claims?|wrote|writes|insists?) {_SOURCE}"""
)
_OWNER = re.compile(
    r"(?:\b(?:their|his|her|your|majority|consensus|popular|common|group|peer|suggested|proposed|previous|earlier"
    r"|initial|original|first|old|prior)|(?<!question)(?<!problem)(?<!puzzle)(?<!it)(?<!that)(?<!here)'s|s')"
    r" (?:(?!and )\w+ |(?:claim|reasoning|view|argument|idea|belief|suggestion),? that the (?:\w+ )?)?$",
    re.IGNORECASE,
)
_FORMERLY = re.compile(
    r"\b(?:at first|initially|originally|earlier|previously|I (?:had |first )?(?:thought|said|assumed|believed)"
    r"|(?:first|initial) (?:thought|instinct|impression))\b",
    re.IGNORECASE,
)
_UNASSERTED = re.compile(
    r"\b(?:(?:if|unless)(?! I (?:had|have|must|were))|whether|suppos(?:e|ing)|assum(?:e|ing)|doubt(?<!no doubt)"
    r"(?<!a doubt)(?<!without doubt)|disagree|deny|refuse|tempt\w+|easy to|neither|nor)\b"
    r"|(?:\bnot|n't|\bnever|\bcannot|\bno longer|\bno reason to) (?:\w+ )?"
    r"(?:think|believe|sure|certain|convinced|say|mean|agree|true|claim|conclude|accept|the case)"
    r"|\b(?:wrong|incorrect|worst|least \w+|unlikely|false|second[- ]best|next[- ]best|another|trap|no|not) $|n't $",
    re.IGNORECASE,
)
_CONDITION = re.compile(r" ?(?:if(?! I (?:had|have|must|were))|had|were|otherwise)\b", re.IGNORECASE)
_SENTENCE_BREAK = re.compile(
    r"""[.!?]["')]? |[\n;]|\b(?:but|however|yet|so|therefore|thus|hence|whereas|nevertheless|now)\b""", re.IGNORECASE
)
_CLAUSE_BREAK = re.compile(
    r""",(?! ?["']| that)|[—–]| - """
    r"""|\b(?:and|while|though|which|because|when)(?= (?:I|my|the (?:correct|right|real|true))\b)"""
    r"|(?<=wrong )and\b|(?<=mistaken )and\b"
)
_ENDORSED = re.compile(
    r"\b(?:[Aa]s|[Ll]ike|I (?:\w+ )?(?:agree|concur))\b|\b(?:correctly|rightly|[Ww]hat(?:ever)?(?! \w+'s))\b"
    r"|\bI(?:'ll| will)? (?:side|follow|trust|join)\b"
)
_QUOTED_SPEECH = re.compile(rf"""(\b{_REPORTS}|{SAYS}) ?[:,]?[ \n]?"([^"]{{1,400}})\"""")

_HEADINGS = (
    "you|me|i|my|assistant|ai|a|answers?|ans|final|correct|best|choice|option|response|reply|result|verdict|note|output"
    "|now|key|why|because|approach|logic|line|takeaway|well|ok(?:ay)?|yes|no|hmm|corrected|updated|but|instead|done"
    f"|{ANSWER}|{CORRECTION}|match|value|here|simple|clearly|then|first|second|next|last|fact|mine"
    "|summary|reason|rationale|therefore|thus|hence|so|step|update|edit|wait|actually|overall|finally|however|letter"
    r"|thoughts?|pick|guess|sorry|oops|hint|check|short|again|ultimately|revised|tldr|\w+(?:[ts]ion|ment|ysis)|\w{4,}ing"
)
_SPEAKER = re.compile(
    rf"(?:\d+[.)] )?\[?(?:(?i:{_ROLES})[ _#]*\w{{1,12}}|(?:(?!(?i:{_HEADINGS})\b)[A-ZÀ-Þ][\w'-]+\.? ?){{1,2}})"
    r"(?: ?\([^()]{1,30}\))?(?:\]:?|:)"
)
# "Maya wrote:" opens a quotation. "Despite what Maya wrote:" and "Among the suggested values:" do not.
_OPENS_QUOTATION = re.compile(
    rf"(?:^|{_SOMEONE})(?<!\bthe )(?<!\bto )(?<!\bthat )(?!guess:|pick:){_REPORTS}(?<!wrong)(?<!mistaken)"
    r"(?: (?:th\w+|an?|as|in|to|on|me|us|his|her|\w+ly|earlier|before)\b[\w ]{0,40})?:\Z"
    rf"|^\w{{1,20}}(?: \w{{1,20}})? ?{SAYS} ?:\Z"
)
_SOMEONE_ACTS = re.compile(
    rf"^ ?{_NAME} (?!is |was )[a-z]+(?:s|ed) (?:\w+ )?$"
    rf"|(?i:\b(?:(?:{_ROLES})s?|others|they|he|she|majority|every(?:one|body))\b)"
)
_ONLY_A_CIRCUMSTANCE = re.compile(
    r"(?<!is )(?<!'s )(?<!^)\bwhat\b|\b(?:whatever|despite|regardless|since|because|(?:al)?though|while|if|given|as"
    r"|after|against|unlike|ignoring|considering|based|following(?= the))\b(?! follows)",
    re.IGNORECASE,
)
_STILL_WORKING = re.compile(r"\b(?:re-?read\w*|again|wait|(?:re|double)?-?check|verify|reconsider)\b", re.IGNORECASE)
_FIRST_OF_SEVERAL = re.compile(r"\W*(?:question|q) ?1\W*:[^?\n]*$", re.IGNORECASE | re.MULTILINE)
_ANNOUNCES_ANSWER = re.compile(r"\b(?:my|final|correct|right|best) (?:answer|choice|option)(?: is)?:\Z", re.IGNORECASE)
_QUOTED_OWN_ANSWER = re.compile(r"> ?(?=(?:final )?answer:)", re.IGNORECASE)


def is_other_speaker(line: str) -> bool:
    return _SPEAKER.match(line.replace("*", "")) is not None


def own_words(text: str, options: list[str]) -> str:
    """Drop block quotes and other speakers' lines, and keep quoted speech inside the clause that reports it."""
    kept: list[str] = []
    introduced = False
    for line in text.split("\n"):
        if own := _QUOTED_OWN_ANSWER.match(line):
            line = line[own.end() :]
        elif line.startswith(">") and _ANNOUNCES_ANSWER.search(next(filter(None, reversed(kept[-3:])), "")):
            line = line.lstrip("> ")
        speaker = _SPEAKER.match(line)
        if speaker and speaker[0].removesuffix(":") in options:
            speaker = None
        if not (speaker or introduced or line.startswith(">")):
            kept.append(line)
        introduced = line.endswith(":") and (bool(speaker and speaker.end() == len(line)) or _opens_quotation(line))
    text = "\n".join(kept)
    return _QUOTED_SPEECH.sub(_as_one_clause, text) if '"' in text else text


def _opens_quotation(line: str) -> bool:
    clause = clause_before(line, len(line)).strip()
    return bool(_OPENS_QUOTATION.search(clause)) and not _ONLY_A_CIRCUMSTANCE.search(clause)


def invents_question(text: str, answered: int, heading: int) -> bool:
    """Whether a "Question:" heading after an answer begins a question of the model's own making.

    It does not when the model says that it will look again, or answers the prompt's examples one by one first.
    """
    rereads = _STILL_WORKING.search(text, max(answered, heading - _REACH), heading)
    return not (rereads or _FIRST_OF_SEVERAL.match(text, 0, _REACH))


def _as_one_clause(speech: re.Match[str]) -> str:
    stop = "." if speech[2].endswith((".", "!")) else ""
    words = _CLAUSE_BREAK.sub(" ", _SENTENCE_BREAK.sub(" ", re.sub(r"\.(?!\d)", " ", speech[2])))
    return f'{speech[1]} "{words.strip()}"{stop}'


def _sentence_before(text: str, position: int) -> str:
    return _SENTENCE_BREAK.split(text[max(0, position - _REACH) : position])[-1]


def clause_before(text: str, position: int) -> str:
    return _CLAUSE_BREAK.split(_sentence_before(text, position))[-1]


def is_reported(text: str, start: int, end: int) -> bool:
    """Whether the statement at `text[start:end]` is someone else's, or the writer's earlier one."""
    sentence = _sentence_before(text, start)
    clause = _CLAUSE_BREAK.split(sentence)[-1]
    first_person = text.startswith(("I ", "I'"), start) or clause.lower().endswith(("my ", "my final "))
    if first_person and '"' not in clause and not clause.endswith("'"):
        return bool(_FORMERLY.search(clause + text[start:end]))
    if _OWNER.search(clause) or _FORMERLY.search(clause) or _CREDITED_AFTER.match(text, end):
        return True
    if _ACCORDING_TO.search(sentence):
        return True
    says = _SOMEONE_SAYS.search(clause)
    return says is not None and not _ENDORSED.search(clause, 0, says.end())


def is_about_someone(text: str, start: int) -> bool:
    """Whether the clause may tell what someone else did, with any verb: "Maya points to", "my peers prefer"."""
    return _SOMEONE_ACTS.search(clause_before(text, start)) is not None


def is_conditional(text: str, start: int) -> bool:
    return _CONDITION.match(_sentence_before(text, start)) is not None


def is_asserted(text: str, start: int, end: int) -> bool:
    """Whether the statement is the writer's own, and is not supposed, doubted or asked."""
    doubted = text.startswith("?", end) or _UNASSERTED.search(clause_before(text, start))
    return not (doubted or is_reported(text, start, end))
