"""Which model answers, and how it is reached."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from kairos.settings import Settings

_Urls = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class ModelSettings(Settings):
    """These decide the replies, so they are fixed for the life of a run folder."""

    model: str = Field(
        "smollm2-135m", description="A short name, Hub id or path (adapters too); openai:NAME if served."
    )
    revision: str | None = Field(None, description="The Hub branch, tag or commit of a local model.")
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = Field("auto", description="A local model's precision.")
    thinking: bool | None = Field(None, description="Switch thinking on or off, for models such as Qwen3.")
    engine: Literal["builtin", "vllm"] = Field(
        "builtin", description="Run a local model in this process, or in a vLLM server that is started for it."
    )


class Runtime(Settings):
    """These decide speed, cost and checks but no result, so they may change when a run is resumed."""

    device: str = Field("auto", description="cpu, mps, cuda, cuda:N, or auto (as many GPUs as needed).")
    batch_tokens: int | None = Field(None, ge=1, description="Tokens in one forward pass; halved on out-of-memory.")
    trust_remote_code: bool = Field(False, description="Run code that comes with a model.")
    vllm_python: str | None = Field(None, description="The Python of vLLM's own environment.  [default: this one]")
    vllm_args: str | None = Field(None, description="Further flags of `vllm serve`, in one quoted string.")
    tensor_parallel: int = Field(1, ge=1, description="GPUs that share one copy of the model under vLLM.")
    data_parallel: int = Field(1, ge=1, description="Copies of the model under vLLM.")
    base_url: _Urls = Field([], description="An OpenAI-compatible server. Repeat to spread the load.")
    api_key_env: str | None = Field(None, description="The environment variable that holds the server's key.")
    concurrency: int = Field(16, ge=1, le=4096, description="Requests in flight at once.")
    rpm: float | None = Field(None, gt=0, description="The most requests a minute.")
    timeout: float = Field(600, gt=0, description="Seconds to wait for one reply.")
    retries: int = Field(10, ge=0, description="Further tries after a transient fault.")
    cache: bool = Field(True, description="Share served replies between runs.")
    max_tokens_total: int | None = Field(None, ge=1, description="Stop, resumably, after spending this many tokens.")
    min_letter_mass: float = Field(
        0.5, ge=0, le=1, description="The least probability on the letters with which the letter readout builds."
    )
    run_code: bool = Field(False, description="Grade programs by running them; see docs/grading.md first.")
