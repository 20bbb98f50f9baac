"""Shuffle options, unless one of them refers to the others by position."""

import re
import unicodedata
from dataclasses import replace
from itertools import pairwise

from kairos.records.questions import LETTERS, Question
from kairos.seeding import rng_for

_ABOUT_THE_REST = re.compile(
    r"""\b(?:all|none|both|neither|either|any|each|one|two|three|some)\s+(?:of\s+)?(?:the\s+)?
            (?:above|below|foregoing|preceding|previous\s+(?:options|answers|choices))\b
                (?!\s+(?:the|an?|average|zero|sea|\d+)\b)
      | ^\W*(?:all|none|both|neither|either|any)\s+of\s+(?:these|those|them)\W*$
      | ^\W*(?:all|none|both|neither|either|any)\s+(?:of\s+)?(?:these|the)\s+(?:other\s+)?(?:options|answers|choices)\b
      | ^\W*(?:all|none|both|neither)\s+(?:of\s+these\s+)?(?:are|is)\s+(?:correct|true|false|right|wrong)\W*$
      | ^\W*(?:both|neither)\W*$
      | (?:以上|上述|前述|上列)(?:[选選][项項]|答案|[说說]法|各[项項]|[两兩三四]\w)*(?:都|均|皆|全|[没沒]有|无|無)
      | ^(?:[都均皆]|[两兩三]者[都均皆])不?(?:[是对對错錯非]|正[确確])\W*$ | (?:上記|以上)の?(?:すべて|全て|いずれ|どれ)
      | ^위의?\s*(?:보기|항목|것)?\s*(?:모두|모든|중) | ^(?:모두\s*(?:맞|옳|정답)|정답\s*없)
      | ^\W*(?:tod[ao]s|ningun[ao]|ambas|nenhuma?|tou[st]|toutes|aucune?|tutt[ei]|nessun[ao]|alles?|kein\w*
            |beides?|nichts|geen|все|вс[её]|ни|ничего|wszystkie|żadn\w+|semua|tất\ cả)\b.{0,40}
            (?:anteriores|acima|ci-dessus|précédent|precedent|oben|obige|genannt|bovenstaand|перечисленн|указанн
            |powyższ|di\ atas|trên)
      | ^(?:yukarıdaki\w*\ )?(?:hepsi|hiçbiri)\W*$ | ما\s(?:سبق|ذكر) | उपर(?:ोक्त|्युक्त) | इनमें\sसे\sकोई""",
    re.IGNORECASE | re.VERBOSE,
)
_LABEL = r"\(?[a-h]\)?"  # Not I, which is nearly always a Roman numeral.
_JOIN = r"(?:\s*,\s*(?:and\s+|or\s+)?|\s*&\s*|\s+(?:and|or|nor|but\s+not)\s+)"
_BY_LABEL = re.compile(
    rf"""^\W*(?:(?:both|either|neither|only)\s+(?:of\s+)?)?{_LABEL}(?:{_JOIN}{_LABEL})+
            (?:\s+(?:only|above|both|are\s+(?:both\s+|all\s+)?(?:correct|true|false|right|wrong)))?\W*$
      | \b(?:options?|answers?|choices?)\s+(?-i:\(?[A-J]\)?|\([a-j]\)|[1-9])(?!\w)
      | ^\W*(?:only\s+{_LABEL}|{_LABEL}\s+only|same\s+as\s+{_LABEL})\W*$
      | \b(?:not|except|but|außer|sauf|excepto)\s+(?-i:\(?[A-H]\)?)\.?$ | ^(?-i:A\s?[-–]\s?[C-H])$
      | \bthe\s+(?:first|last)\s+(?:two\s+|three\s+)?(?:options?|answers?|choices?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_OTHER_LETTERS = str.maketrans("АБВГДΑΒΓΔأبجد", "ABCDEABCDABCD")
# A letter on its own. Scripts that have no spaces may touch it.
_ALONE = r"(?<![\dA-Za-zÀ-ɏͰ-ӿ؀-ۿ'’°./_^\\-]){}(?![\dA-Za-zÀ-ɏͰ-ӿ؀-ۿ'’_^(-]|\.\w)"
_LETTER = re.compile(_ALONE.format("[A-Ha-hАБВГДΑΒΓΔأبجد]"))
_BETWEEN_LETTERS = re.compile(r"[\s,、&+()]*(?:[^\W\d]{1,8}[\s,()]*){0,2}")
_ONE_OR_RUN = re.compile(
    r"^(?i:nur|s[oó]lo|seulement|apenas|somente|только|只有|仅|僅|同)\s*[A-H]\W*$|^[A-H]\s*(?:のみ|만)$"
    r"|[选選][项項]\s*[A-H]|^(?:AB|AC|BC|ABC|ABCD)[都均皆]"
)
_FORMULA = re.compile(r"[\d{}=*^\\$<>|]|[a-h] ?\+")
_LETTERED_THING = re.compile(r"vitamin|h[eé]patit|витамин|[维維]生素|ビタミン|비타민|型", re.IGNORECASE)
_ENGLISH_NAMES = re.compile(r"(?i)\b(?!both|n?either|only|and|n?or)[a-z]{2,} \(?[a-h]\)?(?:,|,? and|,? or| to| &) ")


def shuffle_options(question: Question, seed: int) -> Question:
    """Reorder the options by the seed and the question's identity, keeping the gold answer."""
    if not isinstance(question.answer, int):
        return question
    options = question.options
    # A source that always lists its gold first has no order worth keeping.
    if depends_on_order(question) and not question.extra.get("unordered"):
        return question
    order = list(range(len(options)))
    rng_for(seed, "options", question.id, question.text).shuffle(order)
    order.sort(key=lambda index: bool(_ABOUT_THE_REST.search(options[index])))
    return replace(question, options=tuple(options[index] for index in order), answer=order.index(question.answer))


def depends_on_order(question: Question) -> bool:
    """Tell whether an option is like "all of the above" or "A and B", or the options are their own letters."""
    options = question.options
    if options == tuple(LETTERS[: len(options)]):
        return True
    return any(
        _ABOUT_THE_REST.search(option) or _BY_LABEL.search(option) or _names_others(question, place)
        for place, option in enumerate(options)
    )


def _names_others(question: Question, place: int) -> bool:
    """In any language, letters with a word or two between them name options, unless they name something else."""
    option = unicodedata.normalize("NFKC", question.options[place])
    if _ONE_OR_RUN.search(option):
        return True
    others = set(LETTERS[: len(question.options)]) - {LETTERS[place]}
    found = [match for match in _LETTER.finditer(option) if _latin(match[0]) in others]
    # Small letters are words too, as "e" is in "A e B".
    found = [match for match in found if not match[0].islower()] or found
    gaps = [option[first.end() : second.start()] for first, second in pairwise(found) if first[0] != second[0]]
    if not any(gap.strip() and _BETWEEN_LETTERS.fullmatch(gap) for gap in gaps):
        return False
    if _FORMULA.search(option) or _LETTERED_THING.search(option) or _ENGLISH_NAMES.search(option):
        return False
    # The question's points, people or statements may have letters too, but then it names them all.
    return not {match[0] for match in found} <= set(_LETTER.findall(question.text))


def _latin(letter: str) -> str:
    return letter.translate(_OTHER_LETTERS).upper()
