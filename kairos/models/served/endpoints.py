"""Where requests go, and which key may go with them."""

import ipaddress
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from urllib.parse import urlsplit

from kairos.errors import KairosError
from kairos.keys import is_pasted_key, is_placeholder, known_keys
from kairos.models.aliases import RETIRED


@dataclass(frozen=True)
class Provider:
    name: str
    domains: tuple[str, ...]
    key_variables: tuple[str, ...]
    path: str

    @property
    def hosted(self) -> bool:
        return bool(self.domains)


OPENAI = Provider("OpenAI", ("api.openai.com",), ("OPENAI_API_KEY",), "/v1")
AZURE = Provider(
    "Azure OpenAI",
    ("openai.azure.com", "services.ai.azure.com", "cognitiveservices.azure.com"),
    ("AZURE_OPENAI_API_KEY",),
    "/openai/v1",
)
GEMINI = Provider(
    "Gemini", ("generativelanguage.googleapis.com",), ("GEMINI_API_KEY", "GOOGLE_API_KEY"), "/v1beta/openai"
)
OPENROUTER = Provider("OpenRouter", ("openrouter.ai",), ("OPENROUTER_API_KEY",), "/api/v1")
OTHER = Provider("an OpenAI-compatible server", (), (), "/v1")
HOSTED = (OPENAI, AZURE, GEMINI, OPENROUTER)

# Providers quote a rejected key with its middle starred out.
_QUOTED_KEY = re.compile(r"\bsk-[\w*-]{8,}|[\w-]+\*{4,}[\w-]*")


@dataclass(frozen=True)
class Endpoint:
    url: str
    provider: Provider
    loopback: bool
    key_variable: str | None = None
    key: str = field(default="", repr=False)

    @cached_property
    def _secrets(self) -> list[str]:
        keys = known_keys() | ({f"Bearer {self.key}" if is_placeholder(self.key) else self.key} if self.key else set())
        return sorted(keys | {json.dumps(key)[1:-1] for key in keys}, key=len, reverse=True)

    def blank(self, text: str) -> str:
        """Remove known keys, and nothing else, from text or from JSON. A model's words must otherwise stay whole."""
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text

    def redact(self, text: str) -> str:
        """Remove from an error whatever may be a key."""
        text = self.blank(text)
        if self.key:  # A placeholder such as "x" is also a part of ordinary words.
            text = re.sub(rf"\b{re.escape(self.key)}\b", "[key]", text)
        return _QUOTED_KEY.sub("[key]", text)

    def key_advice(self) -> str:
        if self.key:
            return f"Check the key in {self.key_variable}."
        return "No key was sent. Put it in an environment variable and name that with --api-key-env (api_key_env=)."


def find_endpoints(model: str, urls: Sequence[str], key_variable: str | None, env: Mapping[str, str]) -> list[Endpoint]:
    """Pair each server with its key. Without URLs, the model's name chooses a provider."""
    if key_variable is not None and is_pasted_key(key_variable, env):
        raise KairosError("--api-key-env takes the name of an environment variable, such as VLLM_API_KEY, not a key.")
    proxied = not urls and not model.startswith("gemini") and bool(env.get("OPENAI_BASE_URL"))
    urls = [env["OPENAI_BASE_URL"]] if proxied else urls or [_default_url(model)]
    bare = list(dict.fromkeys(read_url(url) for url in urls))
    if len({endpoint.provider for endpoint in bare}) > 1:
        raise KairosError("Every --base-url must serve the same model. Give each provider a run of its own.")
    if bare[0].provider in (OPENAI, GEMINI):
        _refuse_retired(model, bare[0].provider)
    if proxied and bare[0].provider is OTHER and key_variable is None:
        # The openai library's convention: these two variables describe one server.
        return [_with_key(bare[0], "OPENAI_API_KEY", env)] if env.get("OPENAI_API_KEY") else bare
    return [_authorise(endpoint, key_variable, env) for endpoint in bare]


def _refuse_retired(model: str, provider: Provider) -> None:
    if day := RETIRED.get(re.sub(r"^models/|-\d{4}-\d\d-\d\d$", "", model.lower())):
        raise KairosError(
            f"{model} was retired from the {provider.name} API on {day}, so a request would fail or reach another "
            "model. Name a current one with --model openai:NAME, or give the --base-url of a host that still serves it."
        )


def _default_url(model: str) -> str:
    if "/" in model:
        raise KairosError(f"Say where {model} is served, as in --base-url http://localhost:8000/v1.")
    return "https://" + (GEMINI if model.startswith("gemini") else OPENAI).domains[0]


def read_url(url: str) -> Endpoint:
    """No message here repeats the URL, which may hold a secret."""
    if re.search(r"[@?#]", url):
        raise KairosError(
            "--base-url cannot hold a user, a password or a query, since it is recorded with the run. "
            "Name the key's variable with --api-key-env. Azure's URL ends in /openai/v1 and needs no api-version."
        )
    try:
        parts = urlsplit(url.strip())
        host, valid = parts.hostname or "", parts.scheme in ("http", "https") and parts.port != 0
    except ValueError:
        host, valid = "", False
    if not (host and valid) or re.search(r"[\x00-\x20\x7f]", url.strip()):
        raise KairosError("--base-url must be a whole address, such as http://localhost:8000/v1.")
    dotted = "." + host.rstrip(".")
    provider = next((p for p in HOSTED if any(dotted.endswith("." + domain) for domain in p.domains)), OTHER)
    if provider.hosted and parts.scheme != "https":
        raise KairosError(f"Reach {provider.name} with https://, or its key would travel unencrypted.")
    path = parts.path.rstrip("/").removesuffix("/chat/completions") or provider.path
    if provider is AZURE and path != AZURE.path:
        raise KairosError(f"Use --base-url https://{host}{AZURE.path} with --model openai:YOUR_DEPLOYMENT.")
    return Endpoint(f"{parts.scheme}://{parts.netloc.lower()}{path}", provider, _is_loopback(host))


def _is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return address.is_loopback or address.is_unspecified


def _authorise(endpoint: Endpoint, variable: str | None, env: Mapping[str, str]) -> Endpoint:
    provider = endpoint.provider
    if variable is None:
        if not provider.hosted:
            return endpoint
        variable = next((name for name in provider.key_variables if env.get(name)), provider.key_variables[0])
    owner = next((p for p in HOSTED if variable in p.key_variables), provider)
    if owner is not provider and not endpoint.loopback:
        raise KairosError(
            f"{variable} is for {owner.name}, so it is not sent to {endpoint.url}. "
            "Put that server's key in a variable of its own and name it with --api-key-env."
        )
    return _with_key(endpoint, variable, env)


def _with_key(endpoint: Endpoint, variable: str, env: Mapping[str, str]) -> Endpoint:
    key = env.get(variable, "").strip()
    if not key:
        raise KairosError(f"{variable} is not set. Export the key for {endpoint.url} in it.")
    if not re.fullmatch(r"[!-~]+", key):
        raise KairosError(f"{variable} holds spaces or characters that no key has. Set it again.")
    return replace(endpoint, key_variable=variable, key=key)
