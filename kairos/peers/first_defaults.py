"""The defaults of the first release, under which the runs and pools that it began must go on.

Those folders store only the options that a user gave for a peer, a worker or an advisor. They lack the key `defaults`.
"""

from kairos.agents.decoding import Decoding
from kairos.models.base import THINKING_MAX_TOKENS, Model

DEFAULTS = 2
"""The number of today's defaults, which new runs and pools store."""


def keep_first_precision(model: Model) -> None:
    if model.environment().get("devices") == ["cpu"]:
        model.resume({"dtype": "float32"})


def with_first_defaults(decoding: Decoding, model: Model) -> Decoding:
    roomy = model.thinks or model.default_max_tokens == THINKING_MAX_TOKENS
    cap = THINKING_MAX_TOKENS if roomy else 1024 if "base_urls" in model.environment() else 256
    return decoding.over(max_tokens=cap, force_answers=False, reasoning_model=False)
