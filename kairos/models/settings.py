"""Which model answers, and how it is reached."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from kairos.errors import KairosError
from kairos.keys import holds_key, is_pasted_key
from kairos.models.prices import Price
from kairos.models.served.endpoints import read_url
from kairos.settings import Budget, Count, CountOrZero, PerMinute, Positive, Seconds, Settings, Size, check_text

_Urls = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
_OWN_FIELDS = {
    "model": "Use --model",
    "temperature": "Use --temperature",
    "reasoning_effort": "Use --reasoning-effort",
    "seed": "Use --seed",
    "n": "Use --samples",
    **dict.fromkeys(("max_tokens", "max_completion_tokens"), "Use --max-tokens"),
    **dict.fromkeys(
        ("messages", "stream", "logprobs", "top_logprobs", "continue_final_message", "add_generation_prompt"),
        "The run sets that itself",
    ),
}
_MOST_OBJECTS = 50


class ModelSettings(Settings):
    """These decide the replies, so they are fixed for the life of a run folder."""

    flag_heading = "The model"

    model: str = Field(
        "smollm2-135m", description="A short name, Hub id or path (adapters too); openai:NAME if served."
    )
    revision: str | None = Field(None, description="The Hub branch, tag or commit of a local model.  [default: main]")
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = Field("auto", description="A local model's precision.")
    thinking: bool | None = Field(
        None, description="Switch thinking on or off, for models such as Qwen3.  [default: the model's own]"
    )
    engine: Literal["builtin", "vllm"] = Field(
        "builtin", description="Run a local model in this process, or in a vLLM server that is started for it."
    )
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = Field(
        None, description="How hard a served model thinks.  [default: the server's]"
    )
    extra_body: dict[str, Any] | None = Field(
        None, description="Further fields for each request to a server, as JSON: '{\"top_p\": 0.95}'."
    )

    # Validators that may hold a key raise KairosError, since pydantic's own errors quote the input.
    @field_validator("extra_body", mode="before")
    @classmethod
    def _read_extra_body(cls, value: object) -> dict[str, Any] | None:
        if value is None:
            return None
        try:
            text = json.dumps(json.loads(value) if isinstance(value, str) else value, allow_nan=False)
        except (ValueError, TypeError, RecursionError):
            text = ""
        if not text.startswith("{") or text.count("{") + text.count("[") > _MOST_OBJECTS:
            raise KairosError(
                """--extra-body takes a JSON object, such as '{"top_p": 0.95}', """
                f"with at most {_MOST_OBJECTS} objects and lists in it."
            )
        fields: dict[str, Any] = json.loads(text)
        if holds_key(fields):
            raise KairosError(
                "--extra-body is recorded with the run, so it cannot hold a key or a password. "
                "Put the key in an environment variable, and name that with --api-key-env."
            )
        check_text(fields, "--extra-body")
        for name in sorted(fields.keys() & _OWN_FIELDS.keys()):
            raise KairosError(f"--extra-body cannot hold `{name}`. {_OWN_FIELDS[name]}.")
        return fields or None

    @model_validator(mode="after")
    def _effort_suits_thinking(self) -> Self:
        if self.reasoning_effort and self.thinking == (self.reasoning_effort == "none"):
            raise ValueError("--reasoning-effort contradicts the thinking flag. Give one of them")
        return self

    def request_fields(self) -> dict[str, object]:
        """Those that are set, for a model's identity. Unset ones are left out, since stored runs lack them."""
        return self.model_dump(include={"reasoning_effort", "extra_body"}, exclude_defaults=True)


class CodeSettings(Settings):
    flag_heading = "Grading programs"

    run_code: bool = Field(False, description="Grade programs by running them; see docs/grading.md first.")
    run_code_unconfined: bool = Field(
        False, description="Run them even where bubblewrap does not work. They can then read and change your files."
    )

    @property
    def may_run(self) -> bool | Literal["unconfined"]:
        """The two flags as the grader's `CodePermission`."""
        return "unconfined" if self.run_code_unconfined else self.run_code


class _Local(Settings):
    flag_heading = "Local models"

    device: str = Field("auto", description="cpu, mps, cuda, cuda:N, or auto (as many GPUs as needed).")
    batch_tokens: Count | None = Field(
        None, description="Tokens in one forward pass; halved on out-of-memory.  [default: suits the device]"
    )
    trust_remote_code: bool = Field(False, description="Run code that comes with a model.")
    vllm_python: str | None = Field(None, description="The Python of vLLM's own environment.  [default: this one]")
    vllm_args: str | None = Field(None, description="Further flags of `vllm serve`, in one quoted string.")
    tensor_parallel: Size = Field(1, description="GPUs that share one copy of the model under vLLM.")
    data_parallel: Size = Field(1, description="Copies of the model under vLLM.")


class _Served(Settings):
    flag_heading = "Served models"

    base_url: _Urls = Field(
        [], description="An OpenAI-compatible server. Repeat to spread the load.  [default: the model's maker's]"
    )
    api_key_env: str | None = Field(
        None, description="The environment variable that holds the server's key.  [default: the provider's usual one]"
    )
    concurrency: int = Field(16, ge=1, le=4096, description="Requests in flight at once.")
    rpm: PerMinute | None = Field(None, description="The most requests a minute.")
    timeout: Seconds = Field(600, description="Seconds that one whole reply may take.")
    retries: CountOrZero = Field(10, description="Further tries after a transient fault.")
    cache: bool = Field(False, description="Share served replies between runs. Stale if the weights change.")

    @field_validator("base_url")
    @classmethod
    def _are_addresses(cls, urls: list[str]) -> list[str]:
        for url in urls:
            read_url(url)
        return urls

    @field_validator("api_key_env", mode="before")
    @classmethod
    def _names_a_variable(cls, value: object) -> object:
        if value is not None and is_pasted_key(str(value)):
            raise KairosError(
                "--api-key-env (api_key_env=) takes the name of an environment variable, such as VLLM_API_KEY, and "
                "not a key, since it is recorded with the run. Export the key in a variable, and give that name."
            )
        return value


class CostLimit(Settings):
    flag_heading = "Cost and checks"

    max_cost: Positive | None = Field(None, description="Stop, resumably, before this command spends more dollars.")


class _Limits(CostLimit):
    price: str | None = Field(
        None,
        description="Dollars for a million prompt tokens and a million reply tokens, as in 0.25/2.  "
        "[default: a hosted model's list price]",
    )
    max_tokens_total: Budget | None = Field(None, description="Stop, resumably, after spending this many tokens.")
    min_letter_mass: float = Field(
        0.5, ge=0, le=1, description="The least probability on the letters with which the letter readout builds."
    )

    @field_validator("price", mode="before")
    @classmethod
    def _is_a_price(cls, value: object) -> str | None:
        return None if value is None else str(Price.parse(str(value)))


class Runtime(CodeSettings, _Local, _Served, _Limits):
    """These decide speed, cost and checks but no result, so they may change when a run is resumed."""
