"""The Model interface on a transformers network."""

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, TypeVar, get_args

import torch

from kairos.errors import KairosError
from kairos.models.base import Capability, Model, OnDone, Result, ignore
from kairos.models.local.architectures import context_limit, packing_limit, why_unpackable
from kairos.models.local.attention import TREE_ATTENTION
from kairos.models.local.chat import ChatEncoder
from kairos.models.local.hardware import choose_devices, choose_dtype, is_out_of_memory
from kairos.models.local.packer import Packer
from kairos.models.local.plain_engine import PlainEngine
from kairos.models.local.sampling import SAMPLING
from kairos.models.local.source import ModelSource, resolve_model
from kairos.models.local.tokens import Branches, Draw, Tokens
from kairos.models.local.tree_engine import TreeEngine
from kairos.models.local.weights import apply_adapter, load_network
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.requests import (
    NO_ROOM,
    Embedding,
    EmbedRequest,
    GenerateRequest,
    Prompt,
    Reply,
    ScoreRequest,
    Scores,
)
from kairos.seeding import digest, seed_for

Engine = TreeEngine | PlainEngine
Job = TypeVar("Job", Branches, Draw)
Raw = TypeVar("Raw")

_LEAST_ROOM = 64


class LocalModel(Model):
    def __init__(self, settings: ModelSettings, runtime: Runtime, source: ModelSource | None = None) -> None:
        self.name = settings.model
        self._devices = choose_devices(runtime.device)
        self._dtype = choose_dtype(settings.dtype, self._devices[0])
        self._dtype_is_ours = settings.dtype == "auto"
        self._source = source or resolve_model(
            settings.model, settings.revision, trust_remote_code=runtime.trust_remote_code
        )
        self._fingerprint = cache(self._source.fingerprint)
        self._config = self._source.load_config()
        self._unpackable = why_unpackable(self._config)
        self._adapter_is_idle = False
        self.encoder = ChatEncoder(self._source.load_tokenizer(), settings.thinking)
        on_cpu = self._devices[0].type == "cpu"
        self.batch_tokens = runtime.batch_tokens or (512 if on_cpu else 8192)
        self.batch_size = 120 if on_cpu else 480
        self.capabilities = frozenset({"score", "embed", "continue"} if self._unpackable else get_args(Capability))
        self.default_readout = self._source.readout
        self.thinks = self.encoder.thinks or (False if self.encoder.can_switch_thinking else None)

    def identity(self) -> dict[str, object]:
        return {
            **self._fingerprint(),
            "template": digest(self.encoder.template),
            "dtype": str(self._dtype).removeprefix("torch."),
            "thinking": self.encoder.thinks,
            "sampling": SAMPLING,
        }

    def resume(self, identity: Mapping[str, object]) -> None:
        if self._dtype_is_ours and identity.get("dtype") in ("float32", "bfloat16", "float16"):
            if (dtype := getattr(torch, str(identity["dtype"]))) != self._dtype:
                self.close()
            self._dtype = dtype

    def environment(self) -> dict[str, object]:
        return {
            "devices": [
                f"{device} ({torch.cuda.get_device_name(device)})" if device.type == "cuda" else str(device)
                for device in self._devices
            ],
            "threads": torch.get_num_threads(),
            "batch_tokens": self.batch_tokens,
        }

    def notes(self) -> list[str]:
        notes = {
            f"Prompts run one at a time, sharing no prefix, because {self._unpackable}.": self._unpackable,
            "The adapter is untrained: the model's output is the base model's.": self._adapter_is_idle,
        }
        return [*self.encoder.notes(), *(note for note, applies in notes.items() if applies)]

    def why_not(self, capability: Capability) -> str:
        return f"Its attention cannot be steered because {self._unpackable}. Use a Llama, Qwen, Mistral or Phi model."

    def count_tokens(self, prompt: Prompt) -> int:
        return len(self.encoder.encode(prompt))

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        jobs = self._branches(requests)

        def result(index: int, logprobs: tuple[float, ...]) -> Scores:
            return Scores(logprobs, tuple(map(len, jobs[index].continuations)), len(jobs[index].prompt))

        return self._run(jobs, lambda engine: engine.score, result, done)

    def embed(self, requests: Sequence[EmbedRequest], done: OnDone[Embedding] = ignore) -> list[Embedding]:
        return self._run(self._branches(requests), lambda engine: engine.embed, lambda _, found: found, done)

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        encoded: dict[tuple[Prompt, bool], Tokens] = {}
        jobs: dict[int, Draw] = {}
        counted: dict[int, int] = {}  # A prompt's tokens are counted on the first sample that has it.
        failed: list[tuple[int, Reply]] = []
        for position, request in enumerate(requests):
            if request.max_tokens < 1 or not request.temperature >= 0:
                raise KairosError("A request needs max_tokens of at least 1 and a temperature of at least 0.")
            if is_new := (key := (request.prompt, request.answer_now)) not in encoded:
                encoded[key] = self.encoder.encode(request.prompt, answer_now=request.answer_now)
            tokens = encoded[key]
            # A steered reply stops where steering does, which under LongRoPE is before the context's end.
            limit = (packing_limit if any(tokens.bias) else context_limit)(self._config)
            if request.answer_now and len(tokens) + min(request.max_tokens, _LEAST_ROOM) > limit:
                failed.append((position, Reply("", "failed", error="The context has no room for the answer.")))
                continue
            self._check_length(len(tokens) + 1)
            cap = max(1, min(request.max_tokens, limit - len(tokens)))
            jobs[position] = Draw(tokens, cap, request.temperature, seed_for(request.seed, request.sample))
            counted[position] = len(tokens) * is_new

        def result(position: int, ids: tuple[int, ...]) -> Reply:
            read, stopped = counted[position], ids[-1] in self.stop_ids
            opening = requests[position].prompt.prefill if requests[position].answer_now else ""
            text = opening + self.encoder.decode(ids[:-1] if stopped else ids)
            error = NO_ROOM if not stopped and len(ids) < requests[position].max_tokens else ""
            return Reply(
                text, "ok" if stopped else "truncated", error=error, prompt_tokens=read, completion_tokens=len(ids)
            )

        if failed:
            done(failed)
        return self._run(jobs, lambda engine: engine.generate, result, done, failed)

    def close(self) -> None:
        self.unload()

    def unload(self) -> None:
        if self.__dict__.pop("network", None) is not None:
            self.__dict__.pop("packer", None)
            _release_memory()

    @cached_property
    def network(self) -> Any:
        """The transformers model, loaded on first use."""
        network = load_network(self._source, self._devices, self._dtype, None if self._unpackable else TREE_ATTENTION)
        if self._source.adapter:
            network, changed = apply_adapter(network, self._source.adapter)
            self._adapter_is_idle = not changed
        return network

    @cached_property
    def stop_ids(self) -> frozenset[int]:
        stated = self.network.generation_config.eos_token_id
        ends = [*(stated if isinstance(stated, list) else [stated]), self.encoder.tokenizer.eos_token_id]
        return frozenset(token for token in ends if token is not None)

    @cached_property
    def packer(self) -> Packer:
        with torch.inference_mode():
            return Packer(self.network, self.batch_tokens)

    def _branches(self, requests: Sequence[ScoreRequest | EmbedRequest]) -> dict[int, Branches]:
        jobs = [self.encoder.branch(request.prompt, request.continuations) for request in requests]
        self._check_length(max((job.length for job in jobs), default=0))
        return dict(enumerate(jobs))

    def _check_length(self, length: int) -> None:
        if length > (limit := context_limit(self._config)):
            raise KairosError(
                f"A prompt and its answer need {length:,} tokens, and {self.name} reads at most {limit:,}. "
                "Nothing was cut. Use fewer rounds or peers, shorter questions, or a model with a longer context."
            )

    def _run(
        self,
        jobs: Mapping[int, Job],
        method: Callable[[Engine], Callable[[Sequence[Job]], Iterator[list[tuple[int, Raw]]]]],
        result: Callable[[int, Raw], Result],
        done: OnDone[Result],
        settled: Sequence[tuple[int, Result]] = (),
    ) -> list[Result]:
        limit = 0 if self._unpackable else packing_limit(self._config)
        if any(job.length > limit and any(job.prompt.bias) for job in jobs.values()):
            self.require(["steer"], "This request")
            raise KairosError(
                f"{self.name} can be steered only within {limit:,} tokens. Use a shorter prompt or reply."
            )
        results = dict(settled)
        for packed in (True, False):
            while left := [i for i, job in jobs.items() if i not in results and (job.length <= limit) == packed]:
                try:
                    groups = method(self._engine(packed))([jobs[index] for index in left])
                    while group := torch.inference_mode()(next)(groups, None):
                        finished = [(left[at], result(left[at], raw)) for at, raw in group]
                        results.update(finished)
                        done(finished)
                    break
                except BaseException as error:
                    # The tree may list tokens that were never computed.
                    if "packer" in self.__dict__:
                        self.packer.reset(self.packer.tree.limit)
                    if not is_out_of_memory(error):
                        raise
                self._halve()
        return [results[index] for index in sorted(results)]

    def _engine(self, packed: bool) -> Engine:
        if packed:
            return TreeEngine(self.packer, self.stop_ids)
        return PlainEngine(self.network, self.stop_ids, self.batch_tokens)

    def _halve(self) -> None:
        if self.batch_tokens == 1:
            raise KairosError(
                f"{self.name} runs out of memory even on the smallest batch. Finished replies are kept. "
                "Free some memory, or use shorter prompts, a smaller model or --dtype bfloat16."
            )
        self.batch_tokens //= 2
        if "packer" in self.__dict__:
            self.packer.batch_tokens = self.batch_tokens
            self.packer.decoding_slots = 3 * self.packer.decoding_slots // 4
            self.packer.reset(3 * self.packer.tree.limit // 4)
        _release_memory()


def _release_memory() -> None:
    gc.collect()
    if torch.cuda.is_available():
        torch.cuda.empty_cache()
