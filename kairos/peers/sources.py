"""A model other than the one under test, as a user names it: `MODEL` or `MODEL,key=value,key=value`."""

from dataclasses import dataclass, replace
from typing import TypeVar

from kairos.agents.decoding import Decoding
from kairos.errors import KairosError, unknown_name
from kairos.models.settings import ModelSettings, Runtime
from kairos.settings import Settings, check_text, parse_pairs, split_options

Role = TypeVar("Role", bound=Settings)

# Permissions are left out: a source is stored in manifests, and they are never taken from a file.
_REACH = "base_url", "api_key_env", "price", "concurrency", "rpm", "timeout", "retries", "device", "batch_tokens"
KEYS = *(key for key in ModelSettings.model_fields if key != "model"), *Decoding.model_fields, *_REACH


def deciding_part(text: str) -> str:
    """A source without its keys for speed and cost. Its address stays, since its replies are stored under that."""
    model, pairs = split_options(text)
    kept = (f"{key}={value}" for key, value in parse_pairs(pairs).items() if key == "base_url" or key not in _REACH)
    return ",".join([model, *kept])


@dataclass(frozen=True)
class ModelSource:
    settings: ModelSettings
    decoding: Decoding
    reach: dict[str, object]
    """The `Runtime` fields that it sets for itself."""

    @classmethod
    def parse(cls, text: str) -> "ModelSource":
        return cls.parse_with(text, Settings)[0]

    @classmethod
    def parse_with(cls, text: str, role: type[Role]) -> tuple["ModelSource", Role]:
        """Read a model with further options, which belong to its `role` as an advisor or a worker."""
        check_text(text, "A model's name, with its options,")
        model, pairs = split_options(text)
        if not model.strip() or "," in model:
            raise KairosError("Name one model at a time, as MODEL or MODEL,key=value. Repeat the flag for several.")
        given = parse_pairs(pairs)
        own = role.parse({key: given.pop(key) for key in role.model_fields if key in given})
        for key in sorted(given.keys() - set(KEYS)):
            raise unknown_name("model option", key, KEYS)
        reach: dict[str, object] = {key: given.pop(key) for key in _REACH if key in given}
        if "base_url" in reach:
            reach["base_url"] = [reach["base_url"]]
        Runtime.parse(reach)
        decoding = Decoding.parse({key: given.pop(key) for key in Decoding.model_fields if key in given})
        return cls(ModelSettings.parse({"model": model.strip(), **given}), decoding, reach), own

    def over(self, defaults: Decoding) -> "ModelSource":
        """Take from `defaults` what this source does not set."""
        values = defaults.model_dump(exclude_unset=True) | self.decoding.model_dump(exclude_unset=True)
        return replace(self, decoding=Decoding.parse(values))

    def runtime(self, run: Runtime) -> Runtime:
        """Complete this source's options from the run's. The run's key and price are only for its own server."""
        shared = run.model_dump(exclude={"base_url", "api_key_env", "price"}, exclude_unset=True)
        if run.base_url and self.settings.model.startswith("openai:") and "base_url" not in self.reach:
            shared |= {"base_url": run.base_url, "api_key_env": run.api_key_env, "price": run.price}
        return Runtime.parse(shared | self.reach)
