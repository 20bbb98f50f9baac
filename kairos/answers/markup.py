"""Remove markdown and LaTeX decoration, so that the reading rules need only know plain words."""

import re
import unicodedata

_BRACED = r"\{((?:[^{}]|\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\})*+)\}"
BOXED = re.compile(r"\\(?:boxed|fbox)\s?" + _BRACED)
_STYLED = re.compile(r"\\(?:text(?:bf|it|rm|tt|sf)?|math(?:bf|rm|it|sf|tt)|mbox|bm|boldsymbol|underline)\s?" + _BRACED)
_STRUCK = re.compile(r"~~[^~\n]{1,200}~~")
_BOLD_LETTER = re.compile(r"(?<=[^\W\d] )\*\*([A-Z])(?:\*\*(?=[.!,]|$)|(?=\.\*\*))", re.MULTILINE)
_DECORATION = re.compile(
    r"```[a-z]*(?=\n)|[`$]|\\[()\[\]$!]|\\(?:left|right|displaystyle)\b|</?(?:b|i|u|p|em|strong|code)>"
    r"|<\|(?:begin|end)_of_box\|>"
    r"|(?<![\w)])\*{1,3}(?=\S)|(?<=\S)\*{1,3}(?![\w(])|(?<!\w)_{1,3}|_{1,3}(?!\w)"
)
_LATEX_SPACE = re.compile(r"\\[ ,;:]|\\q?quad\b")
_LINE_MARK = re.compile(r"^(?:#{1,6}|[-*•+]) ", re.MULTILINE)
_LETTER_VARIANTS = (*range(0xFF01, 0xFF5F), *range(0x24B6, 0x24D0), *range(0x1D400, 0x1D44E))  # Ｂ, Ⓑ, 𝐁
_PUNCTUATION = str.maketrans(
    {
        "„": '"',
        "“": '"',
        "”": '"',
        "‘": "'",
        "’": "'",
        "−": "-",
        "【": "(",
        "】": ")",
        "「": '"',
        "」": '"',
        "。": ".",
        "、": ",",
    }
    | dict.fromkeys("\u200b\ufeff\ufe0f✅✔✓👉", "")
    | {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in _LETTER_VARIANTS}
    | {"（": " ("}  # It carries its own space, so "B（...）" is no function.
)


def unstyled(text: str) -> str:
    """Unwrap LaTeX's font commands, such as `\\text{...}`."""
    return _STYLED.sub(r"\1", _STYLED.sub(r"\1", text))


def plain(text: str) -> str:
    """Return the text's non-empty lines without decoration. `\\boxed{x}` becomes `⟪x⟫`, and a closing `**B**` `(B)`."""
    if not text.isascii():
        text = text.translate(_PUNCTUATION)
    if "\\" in text:
        text = BOXED.sub(r"⟪\1⟫", unstyled(text))
        text = _LATEX_SPACE.sub(" ", text).replace("\\dfrac", "\\frac").replace("\\tfrac", "\\frac")
    text = _DECORATION.sub("", _BOLD_LETTER.sub(r"(\1)", _STRUCK.sub("", text)))
    lines = (" ".join(line.split()) for line in text.splitlines())
    return _LINE_MARK.sub("", "\n".join(line for line in lines if line))
