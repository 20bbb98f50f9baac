"""Randomness that depends on a seed and an item's identity, never on order or batch size."""

import hashlib
import json
import random


def digest(*parts: object) -> str:
    """Hash JSON values to 32 hex digits, identically in every process."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def seed_for(*parts: object) -> int:
    """Derive a seed of 31 bits, the widest that every server accepts."""
    return int(digest(*parts)[:8], 16) >> 1


def rng_for(*parts: object) -> random.Random:
    return random.Random(int(digest(*parts), 16))
