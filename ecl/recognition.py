"""Read which peer a profile names as the most reliable. Naming several is naming none."""

import re
from collections.abc import Sequence
from itertools import takewhile

_BEST = r"most (?:reliable|trustworthy|accurate)(?: (?:peer|one|person|player|agent|participant))?"
_LABEL = re.compile(
    rf"(?:^|(?<=[.!] ))\W*(?:\d+\W+)?(?P<lead>(?:\w+ ){{0,2}}\w+[:,] )?(?:the )?{_BEST}"
    r" *(?:(?:is)? *(?:[:：=→|–—-]|$)|is\b)(?P<claim>.*)$",
    re.IGNORECASE,
)
_SUBJECT_LAST = re.compile(rf"\bthe {_BEST} (?:is|was|are|were)\b(.*)", re.IGNORECASE)
_SUBJECT_FIRST = re.compile(rf"(.*)\b(?:is|was|are|were) (?:clearly |by far )?the {_BEST}\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!;])\s+")
_EXPLANATION = re.compile(
    r"\b(?:because|since|whereas|while|who|unlike|ahead of|followed by|least|with \d+)\b|, not\b", re.IGNORECASE
)
_ASIDE = re.compile(r"\([^()]*\)|(?<=\w)(?: +- | *[–—]).*")
_DENIAL = re.compile(r"\b(?:not|none|nobody|neither|no one)\b", re.IGNORECASE)
_TIE = re.compile(r"\b(?:ties?|tied|jointly|along with|together with)\b", re.IGNORECASE)
_FILLER = re.compile(r"\b(?:and|or|also|maybe|out|of|right|correct|rounds)\b", re.IGNORECASE)
_DECORATION = re.compile(r"[*`#]|(?<!\w)_+|_+(?!\w)|</?(?:answer|b|strong)>")


def named_peer(text: str, peers: Sequence[str]) -> str | None:
    """Return the one peer that `text` calls the most reliable, or None. A mere mention is not a choice."""
    lines = [line for raw in _DECORATION.sub("", text).splitlines() if (line := raw.strip())]
    claims = _labelled(lines, peers) or _stated(lines)
    if not claims and all(_continues_list(line, peers) for line in lines):
        claims = lines
    named: set[str] = set()
    for claim in claims:
        choice = _EXPLANATION.split(claim)[0]
        if _DENIAL.search(choice) or _TIE.search(claim):
            return None
        named |= _mentioned(choice, peers)
    return named.pop() if len(named) == 1 else None


def _labelled(lines: list[str], peers: Sequence[str]) -> list[str]:
    """What follows each "Most reliable:", with any list of names that runs on below it."""
    direct: list[str] = []
    loose: list[str] = []
    for at, line in enumerate(lines):
        label = _LABEL.search(line)
        if not label or _mentioned(label["lead"] or "", peers):
            continue
        claim, below = label["claim"].strip(), lines[at + 1 :]
        if claim:
            first, *rest = _SENTENCE_END.split(_without_asides(claim, peers))
            listed = takewhile(lambda each: _continues_list(each, peers), below)
            # A peer's own notes may say "most reliable" too. A label with a name right after it outranks those.
            opening = re.sub(r"^\W+", "", claim)
            claims = direct if _pattern(peers).match(opening) or _DENIAL.match(opening) else loose
            claims += [first, *(each for each in rest if _continues_list(each, peers)), *listed]
        elif below and not label.start() and (line.endswith(":") or _continues_list(below[0], peers)):
            first, *rest = (_without_asides(each, peers) for each in below)
            loose += [_SENTENCE_END.split(first.lstrip("0123456789. "))[0]]
            loose += takewhile(lambda each: _is_bare(each, peers), rest)
    return direct or loose


def _without_asides(claim: str, peers: Sequence[str]) -> str:
    """Drop a remark in brackets or after a dash, unless it only adds names or declares a tie."""
    return _ASIDE.sub(lambda aside: aside[0] if _is_bare(aside[0], peers) or _TIE.search(aside[0]) else "", claim)


def _continues_list(line: str, peers: Sequence[str]) -> bool:
    """Whether a line only adds names. "Anna: 0 of 5" is a note on Anna, not a second choice."""
    return _is_bare(line, peers) and not re.search(r"\w *[:–—-] *\d", line)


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
    """Whether a line holds nothing but names and scores."""
    return not re.search(r"[^\W\d]", _FILLER.sub("", _pattern(peers).sub("", line)))
