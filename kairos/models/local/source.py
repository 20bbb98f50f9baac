"""Resolve `--model` to a base model, an optional adapter and a tokenizer, without fetching the base's weights."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

from httpx2 import TransportError
from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, snapshot_download
from huggingface_hub.errors import EntryNotFoundError, GatedRepoError, HfHubHTTPError, OfflineModeIsEnabled

from kairos.errors import KairosError
from kairos.models.aliases import HUB_IDS, SCORED_BY_DEFAULT, hub_id
from kairos.paths import expanded
from kairos.records.requests import Readout
from kairos.seeding import digest
from kairos.storage.files import read_json, require_format

_SECONDS_TO_ANSWER = 5
_ADAPTER_CONFIG = "adapter_config.json"
_ADAPTER_FILES = ["adapter_*", "kairos.json", "tokenizer*", "chat_template*", "*_tokens*.json", "vocab*", "merges.txt"]


@dataclass(frozen=True)
class ModelSource:
    base: str
    """A Hub id, or the absolute path of a folder."""
    revision: str | None
    """The Hub commit of the base; None for a folder."""
    readout: Readout
    adapter: Path | None = None
    trust_remote_code: bool = False

    @property
    def options(self) -> dict[str, object]:
        """Keywords for any `from_pretrained(source.base, ...)`."""
        return {"revision": self.revision, "trust_remote_code": self.trust_remote_code}

    @property
    def own_tokenizer(self) -> Path | None:
        """The adapter's folder, where it brings a tokenizer."""
        return self.adapter if self.adapter and (self.adapter / "tokenizer_config.json").is_file() else None

    def adapter_rank(self) -> int:
        config = _read_json(self.adapter / _ADAPTER_CONFIG) if self.adapter else {}
        return int(max([config.get("r", 0), *(config.get("rank_pattern") or {}).values()]))

    def load_config(self) -> Any:
        from transformers import AutoConfig

        with explained(self.base):
            return AutoConfig.from_pretrained(self.base, **self.options)

    def load_tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        options = {"trust_remote_code": self.trust_remote_code} if self.own_tokenizer else self.options
        with explained(self.base):
            # Where mistral-common is installed, as it is with vLLM, its tokenizer is preferred, and gives no offsets.
            return AutoTokenizer.from_pretrained(self.own_tokenizer or self.base, mistral_format=False, **options)

    def fingerprint(self) -> dict[str, str]:
        """Identify the weights by commit or by content, so that a folder may move but not change."""
        if self.revision:
            values = {"base": self.base, "revision": self.revision}
        else:
            values = {"weights": _hash_files(Path(self.base), "config.json", "*.safetensors", "pytorch_model*.bin")}
        if self.adapter:
            values["adapter"] = _hash_files(self.adapter, "adapter_*")
        return values


def resolve_model(model: str, revision: str | None = None, *, trust_remote_code: bool = False) -> ModelSource:
    """Accept an alias, a Hub id, a model's folder, or a PEFT adapter in a folder or on the Hub."""
    folder = expanded(model)
    if model and folder.is_dir() and any((folder / name).is_file() for name in ("config.json", _ADAPTER_CONFIG)):
        if revision:
            raise KairosError(f"--revision names a commit on the Hub, but '{model}' is a folder. Drop the flag.")
        source = _from_folder(folder.resolve())
    else:
        source = _from_hub(_hub_name(model, folder), revision)
    return replace(source, trust_remote_code=trust_remote_code)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the libraries' loading errors into a cause and a fix."""
    try:
        yield
    except GatedRepoError:
        raise KairosError(f"{name} is gated. Accept its licence on the Hub, then run `hf auth login`.") from None
    except (OSError, ValueError, ImportError, EntryNotFoundError) as error:
        if "trust_remote_code" in str(error):
            raise KairosError(f"{name} comes with its own code. Read it, then pass --trust-remote-code.") from None
        reason = " ".join(str(error).split())[:400]
        raise KairosError(
            f"Cannot load {name}. Check the name and revision, the network and `hf auth login`. The cause: {reason}"
        ) from error


def _hub_name(model: str, folder: Path) -> str:
    # An alias wins over a folder of the same name that holds no model, such as a run folder.
    if model and folder.exists() and model.lower() not in HUB_IDS:
        raise KairosError(f"'{model}' is not a model: give a folder that holds config.json or {_ADAPTER_CONFIG}.")
    name = hub_id(model)
    if name.count("/") != 1 or name.startswith((".", "/", "~")):
        raise KairosError(f"There is no folder '{model}'. Give an existing folder, an alias or a Hub id (owner/name).")
    return name


def _from_folder(folder: Path) -> ModelSource:
    readout = _stated_readout(folder)
    if not (folder / _ADAPTER_CONFIG).is_file():
        return ModelSource(str(folder), None, readout or "generate")
    config = _read_json(folder / _ADAPTER_CONFIG)
    name = config.get("base_model_name_or_path")
    if not isinstance(name, str) or not name:
        raise KairosError(f"{folder / _ADAPTER_CONFIG} names no base model. Set base_model_name_or_path in it.")
    try:
        base = _from_base(name, config.get("revision"))
    except KairosError as error:
        raise KairosError(f"The adapter {folder} needs its base model. {error}") from None
    return replace(base, adapter=folder, readout=readout or base.readout)


def _from_base(name: str, revision: str | None) -> ModelSource:
    folder = expanded(name)
    # A folder is checked before it is resolved, since an adapter may name itself.
    base = None if (folder / _ADAPTER_CONFIG).is_file() else resolve_model(name, None if folder.is_dir() else revision)
    if base is None or base.adapter:
        raise KairosError(f"{name} is itself an adapter: merge it into its own base first.")
    return base


def _from_hub(name: str, revision: str | None) -> ModelSource:
    with explained(name):
        obstacle = _obstacle(name, revision)
        offline = obstacle is not None
        for file in "config.json", _ADAPTER_CONFIG:
            try:
                # The cache keeps each snapshot in a folder named after its commit.
                commit = Path(hf_hub_download(name, file, revision=revision, local_files_only=offline)).parent.name
            except EntryNotFoundError:
                continue
            if file == "config.json":
                return ModelSource(name, commit, "score" if name.lower() in SCORED_BY_DEFAULT else "generate")
            folder = snapshot_download(name, revision=commit, allow_patterns=_ADAPTER_FILES, local_files_only=offline)
            return _from_folder(Path(folder))
    if not obstacle:
        raise KairosError(f"{name} is not a model: it holds neither config.json nor {_ADAPTER_CONFIG}.")
    raise KairosError(
        f"{name} is not in this machine's cache, and {obstacle}. To go on without the Hub, pass a copy of the model as "
        f"--model FOLDER, or a server as --model openai:{name} --base-url URL. Questions can come from "
        "--data FILE, --data-root FOLDER or --data starter."
    )


def _obstacle(name: str, revision: str | None) -> str | None:
    """Ask one short question first, because a download tries a silent Hub again and again."""
    try:
        get_hf_file_metadata(hf_hub_url(name, "config.json", revision=revision), timeout=_SECONDS_TO_ANSWER)
    except OfflineModeIsEnabled:
        return "HF_HUB_OFFLINE is set"
    except TransportError as error:
        return f"the Hugging Face Hub did not answer ({type(error).__name__})"
    except HfHubHTTPError as error:
        # The Hub names its own refusals, such as a gated or missing model. A proxy's have no such name.
        if type(error) is HfHubHTTPError:
            return f"the Hugging Face Hub, or a proxy before it, answered {error.response.status_code}"
    return None


def _stated_readout(folder: Path) -> Readout | None:
    path = folder / "kairos.json"
    if not path.is_file():
        return None
    values = _read_json(path)
    require_format(path, values.get("format"), 1)
    readout = values.get("readout")
    if readout not in (*get_args(Readout), None):
        raise KairosError(f"{path} names the readout {readout!r}. Change it to generate, letter or score.")
    return readout


def _read_json(path: Path) -> dict[str, Any]:
    values = read_json(path)
    if not isinstance(values, dict):
        raise KairosError(f"{path} must hold a JSON object. Mend it, or save the model again.")
    return values


def _hash_files(folder: Path, *patterns: str) -> str:
    def content(path: Path) -> str:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()

    paths = sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})
    with ThreadPoolExecutor() as pool:
        return digest([path.name for path in paths], list(pool.map(content, paths)))
