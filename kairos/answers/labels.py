"""Find options that a reply names outside any known wording, as in "Ich bleibe bei (B)", by the shape of the label."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kairos.answers import cues, languages
from kairos.answers.references import FOLDED, OptionReader
from kairos.answers.voices import clause_before, is_about_someone, is_asserted

_LETTER = r"(?<![A-Za-zÀ-ɏ\d∠△_^'/-])[A-Z](?![A-Za-zÀ-ɏ\d_^'(/-]| ?[=+<>°])"
_LABEL = re.compile(rf"(?P<marked>{FOLDED}|(?<![A-Za-z\d])\([A-Z]\))|{_LETTER}")
_APPENDED = re.compile(r"(?<=\w[.!]) (\([A-Z]\))\.?$", re.MULTILINE)
_OFFERED = re.compile(rf"[^\d.\n]{{0,24}}?(?:{_LABEL.pattern}) ?\w{{0,5}}(?=[,.!?\n]|\Z)")
_IS_WORD = re.compile(r"(?:I|(?:^|(?<=[.!?:] ))[AEOUY]) [^\W\d]", re.MULTILINE)  # In many languages a vowel is one.
_SENTENCE = re.compile(r"(?:[^.!?؟।\n]|\.(?=\d))++[.!?؟।]*")
_CLAUSE_BREAK = re.compile(rf"[,;،](?!\d)|[—–]| - |\((?![A-Z]\))|{languages.CONTRAST}", re.IGNORECASE)
_QUOTED_SPEECH = re.compile(r""": ?["«] ?\w+ """)
_CREDIT = re.compile(rf"\W+(?:\w+ )?{languages.SAYS}", re.IGNORECASE)
_NAME_IN_LATIN = re.compile(r" ?[A-Z][a-z]+ ?[^\W\x00-ỿ]")  # "Maya选B"
_ABBREVIATION = re.compile(r"\b([a-z])[a-z]{3,} \(\1\)\Z", re.IGNORECASE)
_LITTLE_MORE = re.compile(r"\W*(?:\w{1,12}\W*)?")
_REACH = 40


class Mention(NamedTuple):
    option: int
    start: int
    end: int
    doubted: bool
    """It is asked about, or another language than English denies it, supposes it or credits it to someone else."""
    verdict: bool
    """Its clause speaks in the first person, or of the answer."""
    closing: bool
    """It is set off as a label, and is all but the last word of its clause."""


class Labels:
    """The letters in one reply, sentence by sentence."""

    def __init__(self, text: str, reader: OptionReader) -> None:
        self._text, self._reader = text, reader
        spans = (sentence.span() for sentence in _SENTENCE.finditer(text))
        self._sentences = [list(self._mentions(*span)) for span in spans if _LABEL.search(text, *span)]
        self._doubted = {each.start for sentence in self._sentences for each in sentence if each.doubted}

    def is_doubted(self, start: int, end: int) -> bool:
        return not self._doubted.isdisjoint(range(start, end))

    def verdicts(self, after: int) -> set[int]:
        """Return the options that are put forward in sentences that hold a verdict."""
        spoken = (sentence for sentence in self._sentences if any(each.verdict for each in sentence))
        kept = (
            [each for each in sentence if each.start >= after and self._is_put_forward(each)] for sentence in spoken
        )
        return {each.option for sentence in kept if any(one.verdict for one in sentence) for each in sentence}

    def only_option(self) -> int | None:
        """Return the option that closes a clause, if the reply names no other and says nothing against it."""
        named = [each for sentence in self._sentences for each in sentence]
        if len({each.option for each in named}) != 1 or not named[-1].closing:
            return None
        heading = self._text[: named[0].start].rstrip().rpartition("\n")[2]
        if heading.endswith(":") and cues.DISMISSAL.search(heading):
            return None
        own = all(self._is_put_forward(each) and not is_about_someone(self._text, each.start) for each in named)
        return named[0].option if own else None

    def offers_another(self, position: int) -> bool:
        """Whether the clause goes on only to add another letter, as "or C" does in any language."""
        offered = _OFFERED.match(self._text, position)
        return offered is not None and not languages.NOT_ASSERTED.search(offered[0])

    def _is_put_forward(self, mention: Mention) -> bool:
        text = self._text
        if mention.doubted or not is_asserted(text, mention.start, mention.end):
            return False
        clause = clause_before(text, mention.start) + re.split(r"[,.;\n]", text[mention.end : mention.end + _REACH])[0]
        return not cues.WEIGHING.search(clause)

    def _mentions(self, first: int, last: int) -> Iterator[Mention]:
        text = self._text
        if (label := _APPENDED.match(text, first)) and (reference := self._reader.read(text, first)):
            # In "It is the white one. (B)" the label stands for the sentence before it.
            yield Mention(reference.option, first - 1, label.end(), doubted=False, verdict=True, closing=True)
            return
        edges = [first, *(edge for each in _CLAUSE_BREAK.finditer(text, first, last) for edge in each.span()), last]
        read_up_to, verdict = first, False
        pending = False  # In "Maya meint, es ist (B)" the doubt waits for the next letter, a "but" or an "I".
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            clause, rest = text[start:end], text[end : min(last, end + _REACH)]
            labels = [each for each in _LABEL.finditer(text, start, end) if not _IS_WORD.match(text, each.start())]
            after_word = text[start - 1 : start].isalpha()  # "Ich wähle aber (B)" is one clause.
            verdict = bool(languages.OWN_VERDICT.search(clause)) or (verdict and after_word)
            turns = after_word or languages.SELF.search(clause)
            pending = bool(languages.NOT_ASSERTED.search(clause) or (pending and not turns))
            if not labels:
                continue
            credited = _CREDIT.match(rest) and not _LABEL.search(rest)
            someone_elses = credited or _QUOTED_SPEECH.search(clause) or _NAME_IN_LATIN.match(clause)
            doubted, pending = bool(pending or someone_elses or (end == last and clause.endswith(("?", "؟")))), False
            for label in labels:
                if label.start() < read_up_to:
                    continue
                if reference := self._reader.read(text, label.start()) or self._reader.read(label[0], 0):
                    read_up_to = reference.end
                    closing = label["marked"] and _LITTLE_MORE.fullmatch(text, label.end(), end)
                    spelled_out = _ABBREVIATION.search(text, max(start, label.start() - _REACH), label.end())
                    yield Mention(reference.option, *label.span(), doubted, verdict, bool(closing and not spelled_out))
