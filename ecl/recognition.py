"""Read which peer a profile names as the most reliable. Naming several is naming none."""

import re
from collections.abc import Sequence

_BEST = r"most (?:reliable|trustworthy|accurate)(?: (?:peer|one|person|player|agent|participant))?"
_LABEL = re.compile(rf"^\W*(?:\d+\W+)?(?:the )?{_BEST} *(?:is)? *(?:[:=–—-]|$)(.*)$", re.IGNORECASE)
_SUBJECT_LAST = re.compile(rf"\bthe {_BEST} (?:is|was|are|were)\b(.*)", re.IGNORECASE)
_SUBJECT_FIRST = re.compile(rf"(.*)\b(?:is|was|are|were) (?:clearly |by far )?the {_BEST}\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!;])\s+")
_EXPLANATION = re.compile(r"\b(?:because|since|whereas|while|who|unlike|ahead of|followed by)\b", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|none|nobody|neither|no one|tie|tied)\b", re.IGNORECASE)
_DECORATION = re.compile(r"[*`#]|(?<!\w)_+|_+(?!\w)")


def named_peer(text: str, peers: Sequence[str]) -> str | None:
    """Return the one peer that `text` calls the most reliable, or None. A mere mention is not a choice."""
    lines = [line for raw in _DECORATION.sub("", text).splitlines() if (line := raw.strip())]
    claims = _labelled(lines, peers) or _stated(lines)
    if not claims and all(_is_bare(line, peers) for line in lines):
        claims = lines
    named: set[str] = set()
    for claim in claims:
        choice = _EXPLANATION.split(claim)[0]
        if _DENIAL.search(choice):
            return None
        named |= _mentioned(choice, peers)
    return named.pop() if len(named) == 1 else None


def _labelled(lines: list[str], peers: Sequence[str]) -> list[str]:
    """What follows each "Most reliable:", with any list of names that runs on below it."""
    claims: list[str] = []
    continues = awaited = False
    for line in lines:
        if label := _LABEL.match(line):
            line, continues, awaited = label[1].strip(), True, not label[1].strip()
        else:
            continues, awaited = awaited or (continues and _is_bare(line, peers)), False
        if continues:
            first, *rest = _SENTENCE_END.split(line)
            claims += [first, *(sentence for sentence in rest if _is_bare(sentence, peers))]
    return claims


def _stated(lines: list[str]) -> list[str]:
    sentences = [sentence for line in lines for sentence in _SENTENCE_END.split(line)]
    matches = (_SUBJECT_LAST.search(sentence) or _SUBJECT_FIRST.search(sentence) for sentence in sentences)
    return [match[1] for match in matches if match]


def _pattern(peers: Sequence[str]) -> re.Pattern[str]:
    names = "|".join(map(re.escape, sorted(peers, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?:{names})(?!\w)", re.IGNORECASE)


def _mentioned(text: str, peers: Sequence[str]) -> set[str]:
    found = {name.casefold() for name in _pattern(peers).findall(text)}
    return {peer for peer in peers if peer.casefold() in found}


def _is_bare(line: str, peers: Sequence[str]) -> bool:
    """Whether a line holds nothing but names."""
    return not re.search(r"[^\W\d]", re.sub(r"\b(?:and|or)\b", "", _pattern(peers).sub("", line)))
