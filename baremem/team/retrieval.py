"""BM25 search over paragraphs."""

import re
from collections.abc import Iterable

import numpy as np

_K1, _B = 1.5, 0.75


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


class Index:
    def __init__(self, paragraphs: Iterable[str]) -> None:
        from rank_bm25 import BM25Okapi

        self._paragraphs = [each for each in dict.fromkeys(paragraphs) if words(each)]
        self._bm25 = BM25Okapi(list(map(words, self._paragraphs)), k1=_K1, b=_B) if self._paragraphs else None

    def search(self, query: str, top: int) -> list[str]:
        """Return the best paragraphs, best first. Ties go to the earlier one."""
        if self._bm25 is None:
            return []
        best = np.argsort(-self._bm25.get_scores(words(query)), kind="stable")[:top]
        return [self._paragraphs[place] for place in best]
