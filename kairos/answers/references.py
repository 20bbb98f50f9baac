"""Read which option is named at one place in a reply: by its letter, its text, or both."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kairos.answers.markup import plain
from kairos.records.questions import LETTERS

NO_OPTION = -1
"""Something was named, but not exactly one option: a hedge, a contradiction, a letter out of range."""

# "(B) its own text" is folded into one private-use character, so that no rule reads cues inside an option.
_FOLDED = 0xE000
FOLDED = "[\ue000-\ue019]"

_LINKS = (
    "because|since|as|given|due|based|which|whose|with|for|but|and|or|so|though|although|despite|while|whereas|rather"
    "|instead|over|here|too|again|now|after|anyway|regardless|then|not|even|this time|in (?:this|my)|according"
    "|Answer"
)
_CLOSE = r"""["')\]}⟫]{0,4}"""
_STOP = rf"{_CLOSE} ?(?:$|[.!](?!\w)|</)"
_ENDS_SENTENCE = re.compile(_STOP, re.MULTILINE)
_ENDS_PHRASE = re.compile(
    rf"{_STOP}|{_CLOSE}(?:[,;:](?!\d)|\.\.| ?[—–]| -+ (?!\d)| \(| (?:{_LINKS})\b)|⟫", re.MULTILINE
)
_JOINED_TO_MORE = re.compile(r"\w|[.,/]\d")
_LABEL = re.compile(r"(?<![\w\\])(?:[(\[]([A-Za-z])[)\]][.:]?|([A-Za-z])\)|([A-Z])(?:[.:]|(?= )))(?: [-–—](?= ))? ?")
_OPENER = re.compile(r"""[ \n"'(\[{<⟪]|(?:the )?(?:option|choice|letter|answer)\b:?|选项""", re.IGNORECASE)
_ARTICLE = re.compile(r"(?:the|an?) ", re.IGNORECASE)
_LETTER = re.compile(r"[A-Za-z](?![A-Za-z0-9À-ɏ_+#^=]|['.-][A-Za-z0-9]| ?[=+*^] ?\w|\()")
_VERB = re.compile(r" (?:is|seems)\b")
_NEXT_WORD = re.compile(r" \w")
_CLOSERS = re.compile(_CLOSE)
_HEDGES = r"(?:(?:maybe|perhaps|possibly|also|else|even|it|is|could|might|may|be|alternatively),? )*"
_ALTERNATIVE = re.compile(
    rf"[,.…]{{0,3}} ?\(?(?:(?:or|and/or)\b,?|[/|]|或者?) ?{_HEDGES}|, (?:maybe|perhaps|possibly) ", re.IGNORECASE
)
_ANY_OTHER = re.compile(r"(?:something|anything) else|another (?:one|option)")
_PART_LABEL = re.compile(r"^\(?([a-z]|i[iv]|II?)[).](?=\n| (?!is |because |since )|\Z)", re.MULTILINE)
_FIRST_PART = re.compile(r"\(?[ai][).]\s(?!(?i:is|because|since|explanation|reason\w*)\b)")
_JOINER = re.compile(r"(?P<stop>\.(?= ))|,? (?:and|&)(?: also)? |\.?[,;:|和]| [-–—] |(?= )|(?=[(⟪])")


class Reference(NamedTuple):
    option: int
    end: int
    by_text: bool = False


def ends_phrase(text: str, position: int) -> bool:
    return _ENDS_PHRASE.match(text, position) is not None


def fold_quoted_options(text: str, options: Sequence[str]) -> str:
    """Replace each letter that is followed by its own option's text with one character."""
    pieces, done = [], 0
    for label in _LABEL.finditer(text):
        index = LETTERS.index(label[label.lastindex or 0].upper())
        if label.start() < done or index >= len(options) or not options[index]:
            continue
        start = label.end()
        end = start + len(options[index])
        if text[start:end].lower() != options[index].lower() or _JOINED_TO_MORE.match(text, end):
            continue
        if label[0] in ("A ", "I ") and not _ENDS_SENTENCE.match(text, end):
            continue
        exact = text.startswith(options[index], start)
        rivals = (other for other in options if len(other) > end - start or (len(other) == end - start and not exact))
        if not any(text.startswith(other, start) and ends_phrase(text, start + len(other)) for other in rivals):
            pieces += [text[done : label.start()], chr(_FOLDED + index)]
            done = end
    return "".join([*pieces, text[done:]])


def without_part_labels(text: str) -> str:
    """Blank the labels of a solution in parts, "(a) ... (b) ..." or "(i) ... (ii) ...", which name no option."""
    labels = {label[1] for label in _PART_LABEL.finditer(text)}
    in_parts = any(pair <= labels for pair in ({"a", "b"}, {"i", "ii"}, {"I", "II"})) or _FIRST_PART.match(text)
    return _PART_LABEL.sub("§", text) if in_parts else text


class OptionReader:
    """Finds references to one question's options in text that has been through `plain`."""

    def __init__(self, options: Sequence[str]) -> None:
        self.texts = [plain(option).removesuffix(".") for option in options]
        self._lowered = [text.lower() for text in self.texts]

    def read(self, text: str, position: int) -> Reference | None:
        """Read the reference that starts here, with any other that is offered in the same breath."""
        first = self.read_one(text, position)
        if first is None:
            return None
        option, last = first.option, first
        for _ in LETTERS:
            following = self._offered_next(text, last)
            if following is None:
                break
            option, last = option if following.option == option else NO_OPTION, following
        return Reference(option, last.end, first.by_text)

    def read_one(self, text: str, position: int) -> Reference | None:
        for _ in range(10):
            found = self._by_text(text, position, shortest=2) or self._by_letter(text, position)
            found = found or self._by_text(text, position, shortest=1)
            if not found and (article := _ARTICLE.match(text, position)):
                found = self._by_text(text, article.end(), shortest=1)
            if found:
                closers = _CLOSERS.match(text, found.end)
                return found._replace(end=closers.end()) if closers else found
            opener = _OPENER.match(text, position)
            if not opener:
                break
            position = opener.end()
        return None

    def mentioned(self, text: str) -> set[int]:
        """Return the options whose text occurs as whole words, and not just as a part of a longer option."""
        longest_first = "|".join(map(re.escape, sorted(filter(None, self._lowered), key=len, reverse=True)))
        found = set(re.findall(rf"(?<![\w.-])(?:{longest_first})(?!\w|\.\d)", text.lower())) - {""}
        return {index for index, option in enumerate(self._lowered) if option in found}

    def _offered_next(self, text: str, previous: Reference) -> Reference | None:
        if alternative := _ALTERNATIVE.match(text, previous.end):
            unnamed = _ANY_OTHER.match(text, alternative.end())
            return Reference(NO_OPTION, unnamed.end()) if unnamed else self.read_one(text, alternative.end())
        joiner = _JOINER.match(text, previous.end)
        if not joiner or text.startswith("\n", joiner.end()):
            return None
        following = self.read_one(text, joiner.end())
        if following is None:
            return None
        if _ENDS_SENTENCE.match(text, following.end):
            return following
        # In "B, A is wrong" and "B. Mars, however, is cold" the second name opens a remark.
        if joiner["stop"]:
            return None
        listed = ends_phrase(text, following.end) or self.read_one(text, following.end)
        return following if listed else None

    def _by_text(self, text: str, position: int, shortest: int) -> Reference | None:
        matches = [
            (len(option), text.startswith(self.texts[index], position), index)
            for index, option in enumerate(self._lowered)
            if len(option) >= shortest
            and text[position : position + len(option)].lower() == option
            and ends_phrase(text, position + len(option))
        ]
        if not matches:
            return None
        length, exact, index = max(matches)
        tied = sum(match[:2] == (length, exact) for match in matches) > 1
        return Reference(NO_OPTION if tied else index, position + length, by_text=True)

    def _by_letter(self, text: str, position: int) -> Reference | None:
        character, end = text[position : position + 1], position + 1
        if character and 0 <= (index := ord(character) - _FOLDED) < len(self.texts):
            return Reference(index, end)
        if not _LETTER.match(text, position):
            return None
        could_be_word = character in "AI" or character.islower()
        is_label = ends_phrase(text, end) or (character.isupper() and _VERB.match(text, end))
        if could_be_word and _NEXT_WORD.match(text, end) and not is_label and not self._letter_follows(text, end):
            return None
        index = LETTERS.index(character.upper())
        if character in self.texts and (index >= len(self.texts) or character.islower()):
            return None
        return Reference(index if index < len(self.texts) else NO_OPTION, end)

    @staticmethod
    def _letter_follows(text: str, position: int) -> bool:
        return text[position + 1 : position + 2].isupper() and _LETTER.match(text, position + 1) is not None
