"""Describe a sub-task to the memory: by the lead's hidden states, or by its words where there are none."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from baremem.team.retrieval import words
from kairos.agents.reader import Reader
from kairos.records.requests import EmbedRequest, Message, Prompt
from kairos.seeding import seed_for

_WIDTH = 256


def describe(texts: Sequence[str], reader: Reader | None) -> list[np.ndarray]:
    if reader is None:
        return [sum(map(_word_vector, words(text)), np.zeros(_WIDTH)).astype(np.float16) for text in texts]
    requests = [EmbedRequest(Prompt((Message("user", text),))) for text in texts]
    return [np.frombuffer(embedding.prompt, np.float16) for embedding in reader.model.embed(requests)]


@lru_cache(maxsize=1 << 14)
def _word_vector(word: str) -> np.ndarray:
    """A fixed random direction for each word, so that texts which share words lie close together."""
    return np.random.default_rng(seed_for("word", word)).standard_normal(_WIDTH)
