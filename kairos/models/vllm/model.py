"""The Model interface on a vLLM server of our own."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from kairos.errors import IncompleteError, KairosError
from kairos.models.base import Capability, Model, OnDone, ignore
from kairos.models.local.chat import ChatEncoder
from kairos.models.local.source import resolve_model
from kairos.models.served.model import ServedModel
from kairos.models.settings import ModelSettings, Runtime
from kairos.models.vllm.server import KEY_VARIABLE, VllmServer, find_python, log_folder
from kairos.processes import process_count
from kairos.records.requests import GenerateRequest, Prompt, Reply
from kairos.seeding import digest

_NAME, _BASE_NAME = "model", "base"
_LORA_RANKS = 8, 16, 32, 64, 128, 256, 320, 512
_REQUESTS_A_REPLICA = 64
_TIMEOUT_SECONDS = 24 * 3600
"""Long thoughts queue for long, and a server of our own that dies closes its connections."""
_RESERVED = {
    "--dtype": "Use --dtype",
    "--revision": "Use --revision",
    "--model": "Use --model",
    "--tensor-parallel-size": "Use --tensor-parallel",
    "--data-parallel-size": "Use --data-parallel",
    "--hf-token": "Set HF_TOKEN",
    **dict.fromkeys(("--host", "--port", "--uds", "--api-key", "--served-model-name"), "The run sets that itself"),
}


class VllmModel(Model):
    """The server starts on the first request, so a finished run, or a dry one, needs none."""

    def __init__(self, settings: ModelSettings, runtime: Runtime) -> None:
        if process_count() > 1:
            raise KairosError("--engine vllm starts its own processes. Drop the launcher, and use --data-parallel.")
        if runtime.device != "auto":
            raise KairosError("vLLM chooses its own devices. Drop --device, and set CUDA_VISIBLE_DEVICES instead.")
        self.name = settings.model
        self._extra = _extra_arguments(runtime.vllm_args or "")
        self._source = resolve_model(settings.model, settings.revision, trust_remote_code=runtime.trust_remote_code)
        self._fingerprint = cache(self._source.fingerprint)
        self._encoder = ChatEncoder(self._source.load_tokenizer(), settings.thinking)
        if settings.reasoning_effort and "reasoning_effort" not in str(self._encoder.template):
            raise KairosError(f"The chat template of {self.name} ignores --reasoning-effort. Leave it out.")
        self._settings = settings
        suited = {"concurrency": _REQUESTS_A_REPLICA * runtime.data_parallel, "timeout": _TIMEOUT_SECONDS}
        self._runtime = Runtime.parse(suited | runtime.model_dump(exclude_unset=True))
        self.batch_size = 16 * self._runtime.concurrency
        self.default_readout = "letter" if self._source.readout == "letter" else "generate"
        self.thinks = self._encoder.thinks or None
        self._server: VllmServer | None = None
        self._served: ServedModel | None = None
        self._served_as = ""

    def identity(self) -> dict[str, object]:
        return {
            **self._fingerprint(),
            "engine": "vllm",
            "template": digest(self._encoder.template),
            "dtype": self._settings.dtype,
            "thinking": self._encoder.thinks,
            **self._settings.request_fields(),
        }

    def environment(self) -> dict[str, object]:
        return {"provider": "vLLM", "served_as": self._served_as}

    def notes(self) -> list[str]:
        return [*self._encoder.notes(), *(self._served.notes() if self._served else [])]

    def why_not(self, capability: Capability) -> str:
        letters = ", or use --readout letter" if capability == "score" else ""
        return f"That needs the built-in engine: leave out --engine vllm{letters}."

    def count_tokens(self, prompt: Prompt) -> int:
        return len(self._encoder.encode(prompt))

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        if any(request.prompt.bias for request in requests):
            raise self._lacks("steer", "This request")
        if not requests:
            return []
        asked = [replace(r, prompt=replace(r.prompt, messages=self._encoder.accepted(r.prompt))) for r in requests]
        try:
            return (self._served or self._start()).generate(asked, done)
        except KairosError:
            if not (self._served and self._server) or self._server.running:
                raise
            raise IncompleteError(
                f"vLLM stopped during the run. Every reply is saved; the same command goes on. {self._server.ending()}"
            ) from None

    def close(self) -> None:
        self.unload()

    def unload(self) -> None:
        served, server, self._served, self._server = self._served, self._server, None, None
        if served:
            served.close()
        if server:
            server.stop()

    def _start(self) -> ServedModel:
        self.close()
        python, on_cpu = find_python(self._runtime.vllm_python)
        dtype: str = self._settings.dtype
        if dtype == "auto" and on_cpu:
            from kairos.models.local.hardware import cpu_dtype

            dtype = cpu_dtype()  # vLLM would take the checkpoint's bfloat16, even where it is emulated.
        self._served_as = shlex.join([f"--dtype={dtype}", *self._extra])
        self._server = VllmServer(python, [*self._arguments(), f"--dtype={dtype}", *self._extra])
        self._server.wait_until_ready()
        # The shared cache knows a server by its address, which here is new each time.
        reach = {"base_url": [self._server.url], "api_key_env": KEY_VARIABLE, "cache": False, "max_cost": None}
        settings = ModelSettings.parse({"thinking": self._settings.thinking, **self._settings.request_fields()})
        runtime = self._runtime.model_copy(update=reach)
        self._served = ServedModel(_NAME, settings, runtime, {KEY_VARIABLE: self._server.key})
        self._served.servers.may_change = False
        return self._served

    def _arguments(self) -> list[str]:
        source, runtime = self._source, self._runtime
        # Ours has a fixed date, so that prompts are the built-in engine's and do not change overnight.
        text = self._encoder.standalone_template()
        if not (template := log_folder() / f"{digest(text)}.jinja").exists():
            template.write_text(text, encoding="utf-8")
        arguments = [
            f"--model={source.base}",
            f"--served-model-name={_BASE_NAME if source.adapter else _NAME}",
            f"--chat-template={template}",
            "--tokenizer-mode=hf",
            "--generation-config=vllm",
            "--max-model-len=auto",
            f"--tensor-parallel-size={runtime.tensor_parallel}",
            f"--data-parallel-size={runtime.data_parallel}",
            *([f"--revision={source.revision}"] if source.revision else []),
            *(["--trust-remote-code"] if source.trust_remote_code else []),
            *([f"--tokenizer={source.own_tokenizer}"] if source.own_tokenizer else []),
        ]
        if source.adapter:
            needed = source.adapter_rank()
            rank = next((rank for rank in _LORA_RANKS if rank >= needed), needed)
            arguments += ["--enable-lora", f"--max-lora-rank={rank}", f"--lora-modules={_NAME}={source.adapter}"]
        return arguments


def _extra_arguments(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise KairosError(f"--vllm-args cannot be split into words ({error}). Quote it as for a shell.") from None
    for name in (word.partition("=")[0].replace("_", "-") for word in words):
        if name in _RESERVED:
            raise KairosError(f"--vllm-args cannot hold {name}. {_RESERVED[name]}.")
    return words
