"""Word a request as this server wants it, learning from what it refuses."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from kairos.errors import KairosError
from kairos.models.base import fold_system
from kairos.models.served.endpoints import AZURE, OPENAI, OPENROUTER, Provider
from kairos.models.served.faults import Fault
from kairos.models.settings import ModelSettings
from kairos.records.requests import GenerateRequest

# Without these, vLLM and SGLang sample as the checkpoint suggests, and llama.cpp keeps only the likeliest tokens.
PLAIN_SAMPLING = {"top_p": 1.0, "top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
_PENALTIES = "presence_penalty", "frequency_penalty"
_CAP_FIELDS = ("max_tokens", "max_completion_tokens")
_MOST_ALTERNATIVES, _FEWEST_ALTERNATIVES = 20, 5
_LEAST_CLAUDE_BUDGET = 1024
_CONTINUING = frozenset({"continue_final_message", "add_generation_prompt"})
_SKIP, _BUDGET = "skipping the thought", "a thinking budget"
"""These stand among the refused where thinking cannot be switched off for one request, or must be adaptive."""

_CONSEQUENCES = {
    "seed": "replies were sampled without one, and a fresh run will draw different ones",
    "logprobs": "its replies carry no log-probabilities",
    "n": "each sample was drawn with a request of its own",
    "system": "that text was put at the start of the first user message",
    "max_tokens": "the token cap was sent as max_completion_tokens",
    "max_completion_tokens": "the token cap was sent as max_tokens",
}
N_IGNORED = "The server returns fewer samples than `n` asks for, so the rest were drawn with separate requests."
OWN_TEMPERATURE = (
    "The server does not take `temperature` for this model, so replies were sampled at its own, "
    "which is taken to be the API's default of 1."
)


class Dialect:
    def __init__(self, model: str, provider: Provider, settings: ModelSettings) -> None:
        self.model, self.provider = model, provider
        self.effort, self.extra = settings.reasoning_effort, settings.extra_body or {}
        self.thinking = self.effort != "none" if self.effort else settings.thinking
        self.vendor = ""
        """Whose server it is, where that matters and the provider does not say."""
        self.supported: Collection[str] = ()
        """The fields that the server lists for the model, if it lists any."""
        gemini = re.search(r"gemini-(\d+(?:\.\d+)?|(?=[a-z-]+-latest))(.*)", model)
        version, kind = (float(gemini[1] or "inf"), gemini[2]) if gemini else (0, "")
        self._always_thinks = version >= 3 or (version == 2.5 and "pro" in kind)
        self._fixed_sampling = version > 3.5 or (version == 3.5 and "lite" in kind)
        # Workers only ever add to these two, so they need no lock.
        self._refused: set[str] = {_SKIP} if self._always_thinks else set()
        self._choices: set[tuple[int, int]] = set()
        """How many samples were asked for with `n`, and how many came."""

    @property
    def takes_n(self) -> bool | None:
        """Unknown until a reply shows it. A server that returns some is asked for all, so timing decides nothing."""
        if "n" in self._refused:
            return False
        return all(returned > 1 for _, returned in self._choices.copy()) if self._choices else None

    def saw_choices(self, asked: int, returned: int) -> None:
        self._choices.add((asked, returned))

    def body(self, request: GenerateRequest, seed: int, n: int, upstream: str = "") -> dict[str, Any]:
        """`upstream` is the provider to which a router must keep."""
        refused = self._refused | self._ignored()
        turns = fold_system(request.prompt.messages) if "system" in refused else request.prompt.messages
        messages = [{"role": turn.role, "content": turn.content} for turn in turns]
        body: dict[str, Any] = {
            "model": self.model,
            "messages": messages,
            "temperature": request.temperature,
            "seed": seed,
            **(PLAIN_SAMPLING if self._sets_sampling else {}),
            **self._switch(self.thinking),
        }
        if upstream:
            body["provider"] = {"order": [upstream], "allow_fallbacks": False}
        if self.vendor == "anthropic" and body.get("thinking") == {"type": "enabled"}:
            body["thinking"]["budget_tokens"] = max(_LEAST_CLAUDE_BUDGET, request.max_tokens * 3 // 4)
        # The chat API has no way to begin a reply, but vLLM has.
        if request.prompt.prefill and self.vendor == "vllm" and not refused & _CONTINUING:
            messages.append({"role": "assistant", "content": request.prompt.prefill})
            body |= {"continue_final_message": True, "add_generation_prompt": False}
        cap_fields = reversed(_CAP_FIELDS) if self.provider in (OPENAI, AZURE) else _CAP_FIELDS
        if cap_field := next((name for name in cap_fields if name not in refused), None):
            body[cap_field] = request.max_tokens
        if n > 1 and self.takes_n is not False:
            body["n"] = n
        if request.letter_logprobs and "logprobs" not in refused:
            body["logprobs"] = True
            body["top_logprobs"] = _FEWEST_ALTERNATIVES if "many_logprobs" in refused else _MOST_ALTERNATIVES
        if request.answer_now and _SKIP not in refused:
            body = {name: value for name, value in body.items() if name not in self._switch(self.thinking)}
            off = self._switch(False)
            # An object that switches thinking takes no budget when it is off, but a template's arguments are apart.
            chosen = _merge(self.extra, off) if "chat_template_kwargs" in off else self.extra | off
        else:
            chosen = self.extra
        return _merge({name: value for name, value in body.items() if name not in refused}, chosen)

    def extensions(self, sent: Mapping[str, object]) -> tuple[str, ...]:
        """List what may be dropped when a server refuses every request without saying why."""
        hurried = [name for name in self._switch(False) if self._is_hurried(name, sent)]
        plain = (PLAIN_SAMPLING.keys() - self.extra.keys()) & sent.keys()
        return tuple(sorted(_CONTINUING & sent.keys() or hurried or plain))

    def adapt(self, fault: Fault, sent: dict[str, Any]) -> None:
        """Never send again what `fault` refuses. Workers that were refused the same thing change nothing further."""
        # An error naming both `temperature` and `top_p` is mended by giving up the one that matters less.
        names = [name for name in fault.parameters if name in PLAIN_SAMPLING.keys() - self.extra.keys()]
        names = names or [fault.parameters[0]]
        if self._is_hurried(names[0], sent):
            names = [_SKIP]
        elif names[0] in self.extra:
            raise KairosError(f"The server refuses `{names[0]}` ({fault}). Change it in --extra-body, or leave it out.")
        elif names == ["thinking"] and "budget_tokens" in sent["thinking"]:
            names = [_BUDGET]
        elif names[0] in self._switch(self.thinking):
            if self.effort:
                raise KairosError(f"{self.model} refuses that --reasoning-effort ({fault}). Give another, or none.")
            raise KairosError(f"{self.model} cannot switch thinking ({fault}). Leave the thinking flag out.")
        elif names == ["top_logprobs"]:
            names = ["many_logprobs" if sent["top_logprobs"] == _MOST_ALTERNATIVES else "logprobs"]
        self._refused.update(names)

    def check(self, given: Mapping[str, object], thought: bool) -> None:
        """Refuse what the user set and the server is known not to apply."""
        switch, ignored = self._switch(self.thinking), self._ignored()
        if self.thinking is False and (thought or self._always_thinks):
            raise KairosError(
                f"{self.model} thinks even when it is told not to. Do not switch thinking off, and give a low "
                "--reasoning-effort instead. If its server has a switch of its own, send that with --extra-body."
            )
        if self.thinking and ignored & switch.keys():
            flag = "--reasoning-effort" if self.effort else "--thinking"
            raise KairosError(f"The server ignores {flag} for {self.model}. Leave it out.")
        if self.thinking and self.effort and given.get("readout") == "letter":
            raise KairosError("--readout letter skips the thought, so --reasoning-effort would not apply. Drop one.")
        if self.vendor == "deepseek" and self.effort in ("minimal", "medium", "xhigh"):
            raise KairosError(f"DeepSeek has no --reasoning-effort {self.effort}. Give low, high or max.")
        if names := sorted(ignored & self.extra.keys()):
            raise KairosError(f"The server ignores `{names[0]}` for {self.model}. Take it out of --extra-body.")
        if _merge(switch, self.extra) != _merge(self.extra, switch):
            raise KairosError("--extra-body contradicts the thinking flag or --reasoning-effort. Give one of them.")
        if "max_tokens" in given and self._refused.issuperset(_CAP_FIELDS):
            raise KairosError("The server refuses a token cap under both its names. Leave --max-tokens out.")

    def notes(self) -> list[str]:
        notes = [N_IGNORED] if any(returned < asked for asked, returned in self._choices.copy()) else []
        ignored = self._ignored()
        if "temperature" in self._refused | ignored:
            notes.append(OWN_TEMPERATURE)
        if names := sorted(ignored & {"seed", *(PLAIN_SAMPLING if self._sets_sampling else ())}):
            notes.append(f"The server ignores `{'`, `'.join(names)}`, so its own defaults applied.")
        refused = self._refused - {"temperature", "many_logprobs", _SKIP, _BUDGET, *_CONTINUING}
        if refused.issuperset(_CAP_FIELDS):
            refused -= set(_CAP_FIELDS)
            notes.append("The server refused the token cap under both its names, so replies ran to its own limit.")
        for name in sorted(refused):
            what = "a system message" if name == "system" else f"`{name}`"
            notes.append(f"The server refused {what}, so {_CONSEQUENCES.get(name, 'its own default applied')}.")
        return notes

    @property
    def _sets_sampling(self) -> bool:
        return not self.provider.hosted and self.vendor not in ("anthropic", "deepseek")

    def _ignored(self) -> set[str]:
        """The fields that this server accepts and does not apply, going by its documentation."""
        ignored = {"temperature", "top_p", "top_k"} if self._fixed_sampling else set()
        if self.supported:
            ignored |= {"temperature", "seed", "reasoning", *PLAIN_SAMPLING, *_PENALTIES}.difference(self.supported)
        switch = self.extra.get("thinking", self._switch(self.thinking).get("thinking"))
        if self.vendor == "ollama":
            ignored |= {"top_k", "min_p", "repetition_penalty", "options", "num_ctx", "think", "chat_template_kwargs"}
        elif self.vendor == "anthropic":
            ignored |= {"seed", "reasoning_effort", "logit_bias", "response_format", *_PENALTIES}
        elif self.vendor == "deepseek" and switch != {"type": "disabled"} and (switch or self.model != "deepseek-chat"):
            ignored |= {"temperature", *_PENALTIES}
        return ignored

    def _switch(self, thinking: bool | None) -> dict[str, Any]:
        if thinking is None:
            return {}
        effort = {"reasoning_effort": self.effort} if thinking and self.effort else {}
        if self.provider is OPENROUTER:
            return {"reasoning": {"effort": self.effort} if effort else {"enabled": thinking}}
        if self.vendor in ("anthropic", "deepseek"):
            enabled = "adaptive" if _BUDGET in self._refused else "enabled"
            return {"thinking": {"type": enabled if thinking else "disabled"}, **effort}
        if self.provider.hosted or self.vendor == "ollama" or (effort and self.vendor != "llamacpp"):
            return effort or {"reasoning_effort": "medium" if thinking else "none"}
        return {"chat_template_kwargs": {"enable_thinking": thinking, **effort}}

    def _is_hurried(self, name: str, sent: Mapping[str, object]) -> bool:
        """Whether the field was sent only to skip one thought, and not because the user switched thinking off."""
        off = self._switch(False)
        if name not in off or name not in sent or self.thinking is False or sent[name] == self.extra.get(name):
            return False
        return bool(_merge(sent, off)[name] == sent[name])


def _merge(under: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(under)
    for name, value in over.items():
        both = isinstance(value, dict) and isinstance(merged.get(name), dict)
        merged[name] = _merge(merged[name], value) if both else value
    return merged
