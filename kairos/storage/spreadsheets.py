"""Keep a spreadsheet from running a text as a formula."""

import re

LIKE_A_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r\n]")


def as_text_cell(text: str) -> str:
    return f"'{text}" if LIKE_A_FORMULA.match(text) else text


def from_text_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and LIKE_A_FORMULA.match(text, 1) else text
