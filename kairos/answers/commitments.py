"""Follow a reply from start to end, and keep the option that its writer is left committed to.

From the strongest claim down: a JSON field or an answer tag; a statement ("The answer is B"); a verdict or a letter
alone on the last line; an opening, a conclusion or the only label; and a description. Of two statements that differ,
the later stands. Two other claims of one strength that differ give no answer.
"""

import re
from enum import IntEnum
from functools import cached_property
from itertools import takewhile

from kairos.answers import cues
from kairos.answers.labels import Labels
from kairos.answers.references import FOLDED, NO_OPTION, OptionReader, Reference, ends_phrase
from kairos.answers.voices import (
    clause_before,
    invents_question,
    is_about_someone,
    is_asserted,
    is_conditional,
    is_reported,
)

_LABELLED_OPENING = re.compile(rf"""["']?(?:{FOLDED}|\(?[A-Z]\) (?![a-z])|[A-Z]\) )""")
_LETTER_IN_PASSING = re.compile(
    rf"{FOLDED}|(?<![\w'])(?<!Agent )(?<!Peer )(?:[B-HJ-Z]|[AI](?! (?!and|or|but)\w))(?![\w'])"
)
_REST_OF_SENTENCE = re.compile(r"[^.\n]{0,200}")
_CLOSING_LETTER = re.compile(rf"(?<=[a-z]{{2}})[.!:] \(?({FOLDED}|[A-Z])\)?[.!]?\Z")
_NOTHING_SAID = re.compile(r"(?:\W|the|best|correct)*+", re.IGNORECASE)
_CLOSING_DENIAL = re.compile(r", (?:and )?not [^,.;\n]{1,80}\.?\Z")
_CONCLUSION = re.compile(r"(?:^|\. )(?:Therefore|Thus|Hence|So)\b(?:[^.\n]|\.\d){0,200}\.?\Z", re.MULTILINE)
_NAMES_QUANTITY = re.compile(r"(?:\b(?:is|are|was|be)|=):? ?\Z")
_ABOUT_A_CLAIM = re.compile(
    r"\b(?:answer|choice|option|consensus|it|says?|said|thinks?|thought|according|whether|doubt"
    r"|(?:claim|believ|insist|argu|suggest)\w*)\b",
    re.IGNORECASE,
)
_LIST_REACH = 2000
_SPEAKS_FIRST = re.compile(r"(?:You|Me|Assistant|Response): ?(?=\S)")


class Strength(IntEnum):
    NOTHING = 0
    DESCRIBED = 1  # "The hottest planet is Venus."
    IMPLIED = 2  # "B, because ..."; "so it is B"
    PRAISED = 3  # "B is correct"
    STATED = 4  # "The answer is B"; "I choose B"
    TAGGED = 5  # "<answer>B</answer>"


class Commitment:
    """A stronger claim, or one made after a correction, replaces the last. Equal claims that differ cancel out."""

    def __init__(self, option_count: int) -> None:
        self.option = NO_OPTION
        self.strength = Strength.NOTHING
        self._corrected = False
        self._stated: set[int] = set()
        self._too_many = min(3, option_count)

    def claim(self, option: int, strength: Strength) -> None:
        if strength > self.strength or (self._corrected and strength > Strength.DESCRIBED):
            self.option, self.strength, self._corrected, self._stated = option, strength, False, {option}
        elif strength == self.strength == Strength.STATED:
            # A later statement wins, but stating one option after another is listing them.
            self._stated.add(option)
            self.option = option if len(self._stated - {NO_OPTION}) < max(2, self._too_many) else NO_OPTION
        elif strength == self.strength and option != self.option:
            self.option = NO_OPTION

    def reopen(self) -> None:
        self._corrected = True

    def retract(self) -> None:
        self.option, self.strength = NO_OPTION, Strength.NOTHING


class ReplyParser:
    """One pass over one reply. Each method named after a kind of cue handles that kind."""

    def __init__(self, text: str, reader: OptionReader) -> None:
        self._text = text
        self._reader = reader
        self._held = Commitment(len(reader.texts))
        self._read_up_to = 0
        self._agrees = False
        self._wavers = False
        self._corrected_at = 0

    def option(self) -> int:
        self._opening()
        for cue in cues.CUE.finditer(self._text):
            if cue.start() < self._read_up_to:
                continue
            if cue.lastgroup != "question":
                getattr(self, f"_{cue.lastgroup}")(cue)
            elif self._held.option == NO_OPTION or self._held.strength == Strength.DESCRIBED:
                continue
            elif invents_question(self._text, self._read_up_to, cue.start()):
                return self._held.option
            else:
                self._held.reopen()
        self._last_line()
        if (self._held.strength < Strength.PRAISED or self._corrected_at) and not self._wavers:
            self._label_in_any_language()
        if self._held.strength == Strength.NOTHING:
            self._closing_letter()
        if self._held.strength == Strength.NOTHING and self._agrees:
            return self._only_letter_named()
        if self._held.strength == Strength.DESCRIBED:
            return NO_OPTION if self._description_has_rivals() else self._held.option
        return self._held.option

    def _description_has_rivals(self) -> bool:
        """Whether another option's text occurs. The working that leads to a closing "Therefore, ..." does not count."""
        conclusion = _CONCLUSION.search(self._text, max(0, len(self._text) - 220))
        start = conclusion.start() if conclusion and conclusion.start() < self._read_up_to else 0
        return bool(self._reader.mentioned(_CLOSING_DENIAL.sub("", self._text[start:])) - {self._held.option})

    @cached_property
    def _labels(self) -> Labels:
        return Labels(self._text, self._reader)

    def _label_in_any_language(self) -> None:
        if verdicts := self._labels.verdicts(after=self._corrected_at):
            self._held.claim(verdicts.pop() if len(verdicts) == 1 else NO_OPTION, Strength.PRAISED)
        elif self._held.strength <= Strength.DESCRIBED and (option := self._labels.only_option()) is not None:
            self._held.claim(option, Strength.IMPLIED)

    def _opening(self) -> None:
        text = self._text
        speaker = _SPEAKS_FIRST.match(text)
        start = speaker.end() if speaker else 0
        reference = self._reader.read(text, start)
        if reference is None or cues.STATEMENT.match(text, start) or text.startswith("?", reference.end):
            return
        first, *others = text.split("\n")
        alone = not first[reference.end :].strip(".! ")
        rivals = [line for line in others if cues.LABELLED_LINE.match(line) and self._names(line) != reference.option]
        if any(not alone or self._alone(line) is not None for line in rivals):
            return
        if not alone and not reference.by_text:
            remark = _REST_OF_SENTENCE.match(text, reference.end)
            dismissed = remark and cues.DISMISSAL.search(re.split(r",|\b(?:because|since)\b", remark[0])[0])
            if dismissed or not (ends_phrase(text, reference.end) or _LABELLED_OPENING.match(text, start)):
                return
            goes_through = not ends_phrase(text, reference.end) and re.search(rf"\. {FOLDED} ", first)
            if goes_through or len(set(re.findall(FOLDED, first))) > 2:
                return
        if not (is_reported(text, start, reference.end) or self._labels.is_doubted(start, reference.end)):
            self._held.claim(reference.option, Strength.IMPLIED)
            self._read_up_to = reference.end

    def _last_line(self) -> None:
        *before, last = self._text.split("\n")
        option = self._alone(last) if before else None
        if option is None or self._read_up_to > len(self._text) - len(last):
            return
        listed = [self._names(line) for line in before if cues.LABELLED_LINE.match(line)]
        follows_every_option = listed == list(range(len(self._reader.texts)))
        if not follows_every_option:
            previous = self._alone(before[-1])
            continues_list = listed and cues.LABELLED_LINE.match(before[-1]) and cues.LABELLED_LINE.match(last)
            if previous not in (None, option) or (
                continues_list and listed[-1] != option and len(last.strip("().")) > 1
            ):
                self._held.claim(NO_OPTION, Strength.IMPLIED)
                return
            if listed and listed == list(range(option)) and re.match(FOLDED, last):
                return
        if not (before[-1].endswith(":") and cues.DISMISSAL.search(before[-1])):
            self._held.claim(option, Strength.PRAISED)

    def _closing_letter(self) -> None:
        """Read "The clouds trap the heat. B"."""
        line = self._text.rpartition("\n")[2]
        letter = _CLOSING_LETTER.search(line)
        if letter is None or cues.LABELLED_LINE.match(line) or (option := self._names(letter[1])) is None:
            return
        start = len(self._text) - len(line) + letter.start(1)
        dismissed = cues.DISMISSAL.search(clause_before(self._text, start))
        stop = len(self._text) - len(line) + letter.start()
        reported = any(is_reported(self._text, position, start + 1) for position in (stop, start))
        if not (dismissed or reported or self._labels.is_doubted(stop, start + 1)):
            self._held.claim(option, Strength.IMPLIED)

    def _alone(self, line: str) -> int | None:
        reference = self._reader.read(line, 0)
        return reference.option if reference and not line[reference.end :].strip(".! ") else None

    def _names(self, line: str) -> int | None:
        reference = self._reader.read_one(line, 0)
        return reference.option if reference else None

    def _only_letter_named(self) -> int:
        """Read "Maya says B, and I agree": agreement is clear only when one option was ever named."""
        named = {self._names(letter) for letter in _LETTER_IN_PASSING.findall(self._text)}
        named |= self._reader.mentioned(self._text)
        if len(named) != 1 or cues.DISMISSAL.search(self._text):
            return NO_OPTION
        option = named.pop()
        return NO_OPTION if option is None else option

    def _after(self, cue: re.Match[str]) -> tuple[Reference | None, int]:
        """Read the reference that follows a cue, at once or after adverbs, and say where the adverbs end."""
        padding = cues.PADDING.match(self._text, cue.end())
        start = padding.end() if padding else cue.end()
        return self._reader.read(self._text, cue.end()) or self._reader.read(self._text, start), start

    def _claim(self, cue: re.Match[str], reference: Reference, strength: Strength, *, own: bool = False) -> None:
        between = self._text[max(self._read_up_to, cue.start() - 40) : cue.start()]
        self._read_up_to = reference.end
        if not (own or is_asserted(self._text, cue.start(), reference.end)):
            return
        if strength == Strength.STATED and is_conditional(self._text, cue.start()):
            strength = Strength.IMPLIED
        if self._held.strength == strength == Strength.STATED and not _NOTHING_SAID.fullmatch(between):
            self._held.reopen()
        self._held.claim(NO_OPTION if self._heads_list(reference) else reference.option, strength)

    def _heads_list(self, reference: Reference) -> bool:
        """Whether other options follow, each alone on its line. Repeating the question's whole list does not count."""
        rest, *lines = self._text[reference.end : reference.end + _LIST_REACH].split("\n", len(self._reader.texts) + 1)
        if rest.strip(". "):
            return False
        others = takewhile(lambda line: not cues.STATEMENT.match(line), lines)
        listed = list(takewhile(lambda option: option is not None, map(self._alone, others)))
        return bool(listed) and reference.option not in listed

    def _stated(self, cue: re.Match[str]) -> None:
        reference, start = self._after(cue)
        if reference and self._opens_list(cue, reference):
            return
        if reference:
            if not self._dismissed_on_next_line(cue, reference):
                self._claim(cue, reference, Strength.STATED)
        elif negation := cues.NEGATION.match(self._text, start):
            denied = self._reader.read_one(self._text, negation.end())
            if denied and denied.option == self._held.option and is_asserted(self._text, cue.start(), denied.end):
                self._held.retract()
        elif cues.REFUSAL.match(self._text, start) and is_asserted(self._text, cue.start(), start):
            self._held.claim(NO_OPTION, Strength.STATED)
            if self._text.startswith("neither ", start):
                self._held.reopen()

    def _foreign(self, cue: re.Match[str]) -> None:
        reference, _ = self._after(cue)
        if reference is None or self._opens_list(cue, reference) or self._labels.is_doubted(cue.end(), reference.end):
            return
        hedged = self._labels.offers_another(reference.end)
        self._claim(cue, reference._replace(option=NO_OPTION) if hedged else reference, Strength.STATED)

    def _opens_list(self, cue: re.Match[str], reference: Reference) -> bool:
        """Whether the options are merely gone through, from the first, under a heading."""
        if reference.option != 0 or "\n" not in self._text[cue.end() : reference.end]:
            return False
        line = self._text[reference.end : reference.end + _LIST_REACH].partition("\n")[2]
        return bool(cues.LABELLED_LINE.match(line)) and self._names(line) == 1

    def _dismissed_on_next_line(self, cue: re.Match[str], reference: Reference) -> bool:
        """Whether a heading such as "Answer:" is followed by "A is wrong ..."."""
        if "\n" not in self._text[cue.end() : reference.end] or ends_phrase(self._text, reference.end):
            return False
        remark = _REST_OF_SENTENCE.match(self._text, reference.end)
        return bool(remark and cues.DISMISSAL.search(remark[0][:30]))

    def _boxed(self, cue: re.Match[str]) -> None:
        if reference := self._reader.read(self._text, cue.start()):
            # In "the number who chose tea is ⟪B⟫" the people belong to the problem, and nobody is quoted.
            clause = clause_before(self._text, cue.start())
            own = bool(_NAMES_QUANTITY.search(clause)) and not _ABOUT_A_CLAIM.search(clause)
            self._claim(cue, reference, Strength.STATED, own=own)

    def _tagged(self, cue: re.Match[str]) -> None:
        closing = cues.TAG_END.search(self._text, cue.end())
        assert closing  # The pattern also matches the end of the text.
        if content := self._text[cue.end() : closing.start()].strip():
            option = ReplyParser(content, self._reader).option()
            if option != NO_OPTION or closing[0].startswith("</") or self._reader.read(content, 0):
                self._claim(cue, Reference(option, closing.start()), Strength.TAGGED)

    def _subject(self, cue: re.Match[str]) -> int | None:
        """Return the option that the cue is asserted of, as in "B is correct"."""
        gap = self._text[max(0, cue.start() - 3) : cue.start()]
        clause = clause_before(self._text, cue.start() - len(gap) + len(gap.rstrip("-–—: "))).strip()
        option = self._alone(clause)
        if option is None:
            option = self._alone(cues.SUBJECT_LEAD.split(clause)[-1])
        return option if option is not None and is_asserted(self._text, cue.start(), cue.end()) else None

    def _praised(self, cue: re.Match[str]) -> None:
        if (option := self._subject(cue)) is not None:
            if "final" in cue[0].lower():
                self._held.reopen()
            self._held.claim(option, Strength.PRAISED)

    def _condemned(self, cue: re.Match[str]) -> None:
        if self._held.option != NO_OPTION and self._subject(cue) == self._held.option:
            self._held.retract()

    def _implied(self, cue: re.Match[str], strength: Strength = Strength.IMPLIED) -> None:
        reference, _ = self._after(cue)
        if reference and cue.lastgroup == "described" and "⟪" in self._text[cue.end() : reference.end]:
            return  # The box is a stronger cue of its own.
        if not reference or not ends_phrase(self._text, reference.end) or "\n" in self._text[cue.end() : reference.end]:
            return
        if strength == Strength.DESCRIBED and cues.DISMISSAL.search(clause_before(self._text, cue.start())):
            return
        if cue[0] == "points to" and is_about_someone(self._text, cue.end() + 1):
            return
        if reference.option != NO_OPTION or self._held.strength == Strength.NOTHING:
            self._claim(cue, reference, strength)

    def _described(self, cue: re.Match[str]) -> None:
        if self._held.strength <= Strength.DESCRIBED:
            self._implied(cue, Strength.DESCRIBED)

    def _corrected(self, cue: re.Match[str]) -> None:
        self._held.reopen()
        self._corrected_at = cue.end()
        self._implied(cue)

    def _retracted(self, cue: re.Match[str]) -> None:
        if not is_reported(self._text, cue.start(), cue.end()):
            self._wavers = True
            self._held.retract()

    def _unsure(self, _: re.Match[str]) -> None:
        self._wavers = True
        if self._held.strength == Strength.DESCRIBED:
            self._held.retract()

    def _agreed(self, _: re.Match[str]) -> None:
        self._agrees = True
