"""Find specialists: each source's record on the verified questions that resemble this one."""

import re
from zlib import crc32

import numpy as np

from baremem.trust.tracks import LEVELS
from baremem.trust.voting import MOST_SOURCES, RoundAnswers, with_room
from kairos.errors import KairosError

_KEPT = 512
"""The latest verified questions."""
_BUCKETS, _MOST_WORDS = 1 << 12, 32
_READ_WORDS, _BOILERPLATE = 256, 8
"""Of a long question, the words that so many verified ones in a row have held are passed over."""
_GUIDES = 32
_NEIGHBOURS = np.array([4, 8, 16, 32, 64, 128])
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\u0e00-\u0e7f]{1,2}|\w+")
"""Scripts that are written without spaces are cut into pairs of characters."""
_LOG_LEVELS = np.log([LEVELS, 1 - LEVELS]).T
_MOMENTS = np.stack([np.ones(len(LEVELS)), LEVELS]) / len(LEVELS)
_MOST_EVIDENCE = 300.0


def words_of(question: str, topic: str | None = None) -> tuple[int, ...]:
    """Hashed, so that no question is kept. Bucket 0 is padding."""
    words = [*([] if topic is None else [f"topic {topic}"]), *_WORD.findall(question[:2000].casefold())]
    buckets = (1 + crc32(word.encode(errors="replace")) % (_BUCKETS - 1) for word in words)
    return tuple(dict.fromkeys(buckets))[:_READ_WORDS]


class SimilarQuestions:
    """Many groups of earlier questions are tried: those with each of this one's words, and its nearest neighbours by
    several measures. A group counts by the evidence that the sources' records in it differ from their usual ones."""

    def __init__(self) -> None:
        self.written = np.zeros(1, np.int64)
        self.words = np.zeros((_MOST_WORDS, 0), np.int64)
        self.holding = np.zeros((_BUCKETS, 0), bool)
        """Whether each question holds each word."""
        self.frequencies = np.zeros(_BUCKETS, np.float32)
        self.streaks = np.zeros(_BUCKETS, np.int8)
        self.outcomes = np.zeros((MOST_SOURCES, 2, 0), np.float32)
        """Whether each source was right, and whether it was wrong."""
        self.embeddings = np.zeros((0, 0), np.float32)

    def write(self, heard: RoundAnswers, slots: np.ndarray, correct: np.ndarray) -> None:
        if not heard.words and heard.embedding is None:
            return
        at, words = int(self.written[0]) % _KEPT, self._telling(heard)
        held, streaks = list(heard.words), np.zeros_like(self.streaks)
        streaks[held] = np.minimum(self.streaks[held] + 1, _BOILERPLATE)
        self.streaks = streaks
        self.written += 1
        self.words, self.holding, self.outcomes = (
            with_room(x, -1, at) for x in (self.words, self.holding, self.outcomes)
        )
        self.embeddings = with_room(self.embeddings, 0, at)
        self.frequencies[self.words[:, at]] -= 1
        self.frequencies[words] += 1
        self.frequencies[0] = 0
        self.holding[self.words[:, at], at] = False
        self.holding[words, at] = True
        self.words[:, at], self.outcomes[..., at] = 0, 0.0
        self.words[: len(words), at] = words
        self.outcomes[slots, 1 - correct, at] = 1.0
        self.embeddings[at] = 0.0 if heard.embedding is None else heard.embedding

    def expect(self, embedding: np.ndarray | None) -> None:
        """The first embedding sets the length of all."""
        if embedding is None or len(embedding) == (width := self.embeddings.shape[1]):
            return
        if width:
            raise KairosError(f"This Trust's embeddings have {width} numbers, not {len(embedding)}. Use one encoder.")
        self.embeddings = np.zeros((len(self.embeddings), len(embedding)), np.float32)

    def forget(self, slot: int) -> None:
        self.outcomes[slot] = 0.0

    def skills(self, heard: RoundAnswers, slots: np.ndarray) -> np.ndarray | None:
        """None where there is nothing to compare."""
        count = min(_KEPT, int(self.written[0]))
        if not count or (not heard.words and heard.embedding is None):
            return None
        outcomes = self.outcomes[slots, :, :count].reshape(-1, count)
        totals = (outcomes.sum(1) + 1).reshape(-1, 2)
        usual = totals / totals.sum(1, keepdims=True)
        groups, likenesses = [(np.zeros(1), usual[None, :, 0])], []
        if heard.words:
            words = self._telling(heard)
            holding = self.holding[words, :count].astype(np.float32)
            groups.append(_against_usual(holding @ outcomes.T, usual))
            # Shared words count as far as they are rare, and tell of skill.
            rarity = np.log((count + 1) / (self.frequencies[words] + 1))
            direct = (rarity / (1 + np.exp(1 - groups[-1][0]))).astype(np.float32) @ holding
            likenesses += [direct, self._through_neighbours(direct)]
        if heard.embedding is not None:
            likenesses.append(self.embeddings[:count] @ heard.embedding)
        likeness = np.array(likenesses)
        bounds = np.sort(likeness)[:, np.maximum(0, count - _NEIGHBOURS), None]
        nearest = (likeness[:, None] >= bounds).reshape(-1, count).astype(np.float32)
        groups.append(_against_usual(nearest @ outcomes.T, usual))
        evidence, means = map(np.concatenate, zip(*groups, strict=True))
        weights = np.exp(evidence - evidence.max())
        return weights @ means / weights.sum()

    def _telling(self, heard: RoundAnswers) -> np.ndarray:
        words = np.array(heard.words, np.int64)
        if len(words) <= _MOST_WORDS:
            return words
        return words[np.argsort(self.streaks[words] == _BOILERPLATE, kind="stable")[:_MOST_WORDS]]

    def _through_neighbours(self, direct: np.ndarray) -> np.ndarray:
        """Likeness to the words of the nearest questions, which reaches those on the same topic that share none."""
        count = len(direct)
        nearest = direct.argpartition(-min(count, _GUIDES))[-_GUIDES:]
        weights = direct[nearest]
        found = np.bincount(self.words[:, nearest].T.ravel(), weights.repeat(_MOST_WORDS), _BUCKETS).astype(np.float32)
        typical = (found - self.frequencies * (weights.sum() / count)) / (self.frequencies + 2)
        typical[0] = 0.0
        return typical.take(self.words[:, :count]).sum(0)


def _against_usual(counts: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each group, the log Bayes factor that it differs, and each source's reliability in it.

    With even odds, a source has its usual reliability there or any of the levels.
    """
    as_usual = (counts * np.log(usual).ravel()).reshape(-1, 2)
    ratios = _LOG_LEVELS @ counts.reshape(-1, 2).T - as_usual[:, 0] - as_usual[:, 1]
    mass, first = (_MOMENTS @ np.exp(np.minimum(ratios, _MOST_EVIDENCE))).reshape(2, len(counts), -1)
    return np.log((1 + mass) / 2).sum(1), (usual[:, 0] + first) / (1 + mass)
