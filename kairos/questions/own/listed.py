"""Lettered options that stand in the text of a question."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import dropwhile, takewhile

from kairos.questions.files.values import BadRowError
from kairos.questions.options import without_heading
from kairos.records.questions import LETTERS

_ALPHABETS = (LETTERS, LETTERS.lower(), "ＡＢＣＤＥＦＧＨ", "АБВГДЕ", "абвгде", "123456789")
_LINE = r"(?m)^[ \t]*(?:[-*•][ \t]+)?\*{0,2}(?:(?:Option|Choice) )?"
_MARKED = r"(?:[(\[（]{0}[)\]）][.:]?|{0}(?:\.?[)）]|[、．：]|[.:](?![A-Za-z]\.)(?:(?<!\d.)|(?=\s))| [-–—] ))(?:\*\*)?"
_WITHIN = r"(?<![!-~À-ӿ])|(?<=\?)"
_STRAY = re.compile(_LINE + _MARKED.format("[A-J]") + r"\s")
_SECOND = re.compile(r"[BbＢБб2](?<![A-Za-z\d].)\W")
_DASHED = re.compile(r"\n(?:Options|Choices):((?:\n[-*•] .+){2,})$")
_REQUEST = re.compile(
    r"""(?:(?:please|just|only)\ )?(?:(?:the\ |your\ |final\ |correct\ |best\ )*answer(?:\ is)?\s*:?
            (?-i:\ \(?[A-J]\)?\.?)?$
      | 答案?[:：是]?(?-i:\ ?[A-J])?$
      | (?:answer|reply|respond|choose|select|pick|give|output|return|provide|write)\b
            .*\b(?:(?:letter|option|choice|answer)s?\b|A\W+B\b)
      | what\ is\ your\ answer | .*\b(?-i:ANSWER):
      | (?:let's\ )?think\ step)""",
    re.IGNORECASE | re.VERBOSE,
)
_RUN_ON_REQUEST = re.compile(
    r"(?<=\S)(?<![Pp]lease) +(?=(?:Please )?(?:Answer:(?: \(?[A-J]\)?)?$"
    r"|(?:[Aa]nswer|[Rr]eply|[Rr]espond) with .*letter"
    r"|(?:Choose|Select|Pick|Give|Output) (?:the|one|only) .*\b(?:letter|option|choice|answer)\b))"
)


class ListedOptions:
    """What one file's lists have in common settles the doubtful ones."""

    def __init__(self, texts: Iterable[str]) -> None:
        lists = [options for text in texts if (options := _split(text, 0)[1])]
        self.usual = Counter(map(len, lists)).most_common(1)[0][0] if lists else 0
        closing = Counter(
            line.strip()
            for *others, last in lists
            for line in set(last.split("\n")[1:]) - {line for other in others for line in other.split("\n")}
        )
        self._closing = {line for line, count in closing.items() if count > max(1, len(lists) / 2)}
        if ending := _common_ending(lists):
            self._closing.add(ending)
        self._ending = ending
        self.dropped: set[str] = set()

    def split(self, text: str, expected: int = 0) -> tuple[str, tuple[str, ...]]:
        """Separate a question from its options, which are empty if it lists none."""
        stem, options = _split(text, expected or self.usual)
        if not options or _STRAY.search(options[-1], 1):
            return stem, options
        last = options[-1]
        if self._ending and last.endswith(f" {self._ending}"):
            last = f"{last.removesuffix(self._ending).strip()}\n{self._ending}"
        lines = _RUN_ON_REQUEST.sub("\n", last).split("\n")
        while len(lines) > 1 and self._is_request(lines[-1].strip()):
            self.dropped.update(filter(None, [lines.pop().strip()]))
        # Where the other options take one line each, a new sentence after the last belongs to the question.
        after = "\n".join(lines[1:]).strip()
        if after and not any("\n" in option for option in options[:-1]):
            apart = not lines[1].strip() or lines[-1].strip() in self._closing
            is_sentence = after.endswith((*".?:。？：",)) or after.count(" ") > 1
            is_sentence |= not after.isascii() and len(after) > 2 * max(map(len, (*options[:-1], lines[0])))
            if apart or (
                is_sentence and lines[1][0].isalpha() and not after[0].islower() and lines[0][-1:] not in ",;:"
            ):
                stem, lines = f"{stem}\n{after}".strip(), lines[:1]
        return stem, (*options[:-1], "\n".join(lines).strip())

    def _is_request(self, line: str) -> bool:
        """A request for a form of answer would contradict the prompt's own."""
        repeated = line in self._closing and not re.search(r"[?？=]|\d[\d.]", line)
        return not line or repeated or bool(_REQUEST.match(line.strip("*()[] ")))


def _common_ending(lists: list[tuple[str, ...]]) -> str:
    """Find a sentence that runs on from every list's last option, and ends no other option."""
    lasts = {options[-1] for options in lists}
    backwards = zip(*(last.split(" ")[:0:-1] for last in lasts), strict=False) if len(lasts) > 1 else ()
    shared = [words[0] for words in takewhile(lambda words: len(set(words)) == 1, backwards)]
    ending = " ".join(dropwhile(lambda word: not word[:1].isupper(), reversed(shared)))
    is_sentence = re.fullmatch(r"\w+ [a-z]\w* .+[.?:!]", ending) and "\n" not in "".join(shared)
    return ending if is_sentence and not any(ending in other for options in lists for other in options[:-1]) else ""


def check_sequence(options: tuple[str, ...]) -> None:
    """A skipped or repeated letter would leave one option inside another."""
    for letter, option in zip(LETTERS, options, strict=False):
        if _STRAY.search(option, 1):
            raise BadRowError(f"the letters of the options in its question skip or repeat after {letter}")
    beside = zip(LETTERS[len(options) :], options[:2], strict=False)
    if 1 < len(options) < 6 and all(_marks(letter)[1].search(option, 1) for letter, option in beside):
        raise BadRowError("the options in its question run down two columns: list them in the order of their letters")


def _split(text: str, expected: int) -> tuple[str, tuple[str, ...]]:
    searches = [(letters, 0) for letters in _ALPHABETS[:-1]] + [(LETTERS, 1), (_ALPHABETS[1], 1), (LETTERS, 2)]
    for letters, form in (*searches, (_ALPHABETS[-1], 0)) if _SECOND.search(text) else ():
        firsts = list(_marks(letters[0])[form].finditer(text))[-5:]
        chains = [_chain(text, first, letters, expected, run_on=form == 1) for first in reversed(firsts)]
        # An earlier list on lines of its own is an example. Within a line, a later "(A)" is an option's reference.
        marks = max(chains, key=lambda chain: len(chain) if form == 1 else len(chain) > 1, default=[])
        if len(marks) > 1:
            ends = [*(mark.start() for mark in marks[1:]), len(text)]
            options = (text[mark.end() : end].strip() for mark, end in zip(marks, ends, strict=True))
            one_line = "\n" not in text[marks[0].end() : marks[-1].start()]
            trimmed = tuple(option.rstrip(",;") if one_line else option for option in options)
            if one_line and (before := re.fullmatch(r"(.+?),? or", trimmed[-2])):  # "... b) Elm, or c) Ash?"
                trimmed = (*trimmed[:-2], before[1], trimmed[-1].removesuffix("?"))
            return without_heading(text[: marks[0].start()]), trimmed
    if dashed := _DASHED.search(text):
        return text[: dashed.start()].strip(), tuple(line[2:].strip() for line in dashed[1].split("\n") if line)
    return text, ()


def _chain(text: str, first: re.Match[str], letters: str, expected: int, *, run_on: bool) -> list[re.Match[str]]:
    marks = [first]
    for place, letter in enumerate(letters[1:], 1):
        on_a_line, within, bare = (pattern.search(text, marks[-1].end()) for pattern in _marks(letter))
        following = _marks(letters[place + 1 : place + 2] or "#")[0].search(text, marks[-1].end())
        is_missing = place == 1 or place < expected or following
        mark = on_a_line or bare or (_marks(letter.swapcase())[0].search(text, marks[-1].end()) if is_missing else None)
        # Within a line, "E. coli" is an option only where one is missing.
        if not mark and within and (run_on or is_missing or not within[0].endswith(".")):
            mark, run_on = within, True
        if not mark:
            break
        marks.append(mark)
    return marks


@lru_cache
def _marks(letter: str) -> tuple[re.Pattern[str], ...]:
    """A letter with its mark at the start of a line; the same within a line; and the letter alone before a line."""
    marked = _MARKED.format(letter)
    alone = rf"{letter}(?=[ \t])" if letter.isupper() else "(?!)"
    return re.compile(_LINE + marked), re.compile(f"(?:{_WITHIN}){marked}"), re.compile(_LINE + alone)
