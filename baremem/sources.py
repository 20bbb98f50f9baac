"""A model as a user names it, with further options that belong to its role as an advisor or a worker."""

import re
from typing import TypeVar

from kairos.runs.sources import ModelSource
from kairos.settings import Settings, parse_pairs

Own = TypeVar("Own", bound=Settings)


def parse_source(text: str, own_type: type[Own]) -> tuple[ModelSource, Own]:
    """Read `MODEL,key=value,...`, giving `own_type` its keys and the model the rest."""
    model, *pairs = re.split(r",(?=\s*[\w-]+=)", text)
    own = [pair for pair in pairs if parse_pairs([pair]).keys() <= own_type.model_fields.keys()]
    source = ModelSource.parse(",".join([model, *(pair for pair in pairs if pair not in own)]))
    return source, own_type.parse(parse_pairs(own))
