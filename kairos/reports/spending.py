"""What a run has spent."""

from collections import Counter
from collections.abc import Iterator

from kairos.models.prices import Price, dollars
from kairos.storage.manifest import Manifest


def spending_sentences(manifest: Manifest) -> Iterator[str]:
    """One for each model that has been asked anything."""
    usages = {name: Counter(usage) for name, usage in manifest.other_usage.items()}
    usages = {manifest.model_name: Counter(manifest.usage) + usages.pop(manifest.model_name, Counter())} | usages
    for name, usage in usages.items():
        if usage:
            price = Price.parse(text) if (text := manifest.prices.get(name)) else None
            cost = f", which cost {dollars(price.of(usage))} at {price} dollars a million" if price else ""
            yield f"{name} read {usage['prompt_tokens']:,} tokens and wrote {usage['completion_tokens']:,}{cost}."
