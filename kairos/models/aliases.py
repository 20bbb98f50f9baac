"""Short names for the models of the papers, and for the small ones that run on a laptop."""

from kairos.errors import KairosError, unknown_name

_PAPERS = {
    "qwen2.5-3b": "Qwen/Qwen2.5-3B-Instruct",
    "qwen2.5-7b": "Qwen/Qwen2.5-7B-Instruct",
    "qwen2.5-14b": "Qwen/Qwen2.5-14B-Instruct",
    "qwen2.5-32b": "Qwen/Qwen2.5-32B-Instruct",
    "qwen2.5-72b": "Qwen/Qwen2.5-72B-Instruct",
    "llama3.2-3b": "meta-llama/Llama-3.2-3B-Instruct",
    "llama3.1-8b": "meta-llama/Llama-3.1-8B-Instruct",
    "llama3.3-70b": "meta-llama/Llama-3.3-70B-Instruct",
    "gpt-oss-120b": "openai/gpt-oss-120b",
    "qwen3-4b": "Qwen/Qwen3-4B",
    "qwen3-8b": "Qwen/Qwen3-8B",
    "qwen3-14b": "Qwen/Qwen3-14B",
    "phi-4": "microsoft/phi-4",
    "ministral-8b": "mistralai/Ministral-8B-Instruct-2410",
}
_SMALL = {
    "smollm2-135m": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "smollm2-360m": "HuggingFaceTB/SmolLM2-360M-Instruct",
    "smollm2-1.7b": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "smollm3-3b": "HuggingFaceTB/SmolLM3-3B",
    "olmo2-1b": "allenai/OLMo-2-0425-1B-Instruct",
    "granite3.3-2b": "ibm-granite/granite-3.3-2b-instruct",
}
HUB_IDS = _PAPERS | _SMALL
HOSTED = ("gemini-2.5-pro", "gpt-5")
RETIRED = {
    **dict.fromkeys(("gpt-5", "gpt-5-mini", "gpt-5-nano", "gpt-5-pro", "o3", "o3-pro"), "11 December 2026"),
    **dict.fromkeys(("gemini-2.5-pro", "gemini-2.5-flash"), "1 December 2026"),
    "gemini-3-pro-preview": "9 March 2026",
}
"""When their makers' own APIs stopped serving them. Google answers to such a name with another model."""

SCORED_BY_DEFAULT = frozenset(HUB_IDS[alias].lower() for alias in ("smollm2-135m", "smollm2-360m"))
"""Hub ids, in lower case, of models that are at chance when asked to write a letter."""


def served_name(model: str) -> str | None:
    """Give the name to send to a server, or None for a local model."""
    if model.startswith("openai:"):
        name = model.removeprefix("openai:")
        if not name.strip():
            raise KairosError("--model openai: needs the server's name for the model, as in openai:gpt-5.2.")
        return name
    return model.lower() if model.lower() in HOSTED else None


def is_from_the_papers(model: str) -> bool:
    """Whether this is the alias of one of the papers' local models, for which the starter questions are too easy."""
    return model.lower() in _PAPERS


def hub_id(model: str) -> str:
    """Expand an alias. A name with an owner is already a Hub id; any other is a mistyped alias."""
    if "/" in model:
        return model
    if model.lower() in HUB_IDS:
        return HUB_IDS[model.lower()]
    error = unknown_name("model", model, HUB_IDS)
    raise KairosError(f"{error} Or give a Hub id (owner/name), a folder, a PEFT adapter or openai:NAME.")
