"""Word a request as this server wants it, learning from what it refuses."""

from kairos.errors import KairosError
from kairos.models.base import fold_system
from kairos.models.served.endpoints import AZURE, OPENAI, OPENROUTER, Provider
from kairos.models.served.faults import Fault
from kairos.records.requests import GenerateRequest

# Without these, vLLM and SGLang sample as the checkpoint suggests, and llama.cpp keeps only the likeliest tokens.
PLAIN_SAMPLING = {"top_p": 1.0, "top_k": -1, "min_p": 0.0, "repetition_penalty": 1.0}
_CAP_FIELDS = ("max_tokens", "max_completion_tokens")
_MOST_ALTERNATIVES, _FEWEST_ALTERNATIVES = 20, 5
_CONTINUING = frozenset({"continue_final_message", "add_generation_prompt"})
_SKIP = "skipping the thought"
"""Stands among the refused where thinking cannot be switched off for one request."""

_CONSEQUENCES = {
    "temperature": "replies were sampled at its own temperature, not the one asked for",
    "seed": "replies were sampled without one, and a fresh run will draw different ones",
    "logprobs": "its replies carry no log-probabilities",
    "n": "each sample was drawn with a request of its own",
    "system": "that text was put at the start of the first user message",
    "max_tokens": "the token cap was sent as max_completion_tokens",
    "max_completion_tokens": "the token cap was sent as max_tokens",
}
N_IGNORED = "The server returns fewer samples than `n` asks for, so the rest were drawn with separate requests."


class Dialect:
    def __init__(self, model: str, provider: Provider, thinking: bool | None) -> None:
        self.model, self.provider, self.thinking = model, provider, thinking
        self.ollama = self.vllm = False
        # Workers only ever add to these two, so they need no lock.
        self._refused: set[str] = set()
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

    def body(self, request: GenerateRequest, seed: int, n: int) -> dict[str, object]:
        refused = self._refused.copy()
        turns = fold_system(request.prompt.messages) if "system" in refused else request.prompt.messages
        messages = [{"role": turn.role, "content": turn.content} for turn in turns]
        body: dict[str, object] = {
            "model": self.model,
            "messages": messages,
            "temperature": request.temperature,
            "seed": seed,
            **({} if self.provider.hosted else PLAIN_SAMPLING),
            **self._thinking_switch(False if request.answer_now and _SKIP not in refused else self.thinking),
        }
        # The chat API has no way to begin a reply, but vLLM has.
        if request.prompt.prefill and self.vllm and not refused & _CONTINUING:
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
        return {name: value for name, value in body.items() if name not in refused}

    def extensions(self, sent: dict[str, object]) -> tuple[str, ...]:
        """List what may be dropped when a server refuses every request without saying why."""
        hurried = [name for name, value in self._thinking_switch(False).items() if sent.get(name) == value]
        optional = [_CONTINUING & sent.keys(), [] if self.thinking is False else hurried, PLAIN_SAMPLING.keys() & sent]
        return tuple(sorted(next(filter(None, optional), ())))

    def adapt(self, fault: Fault, sent: dict[str, object]) -> None:
        """Never send again what `fault` refuses. Workers that were refused the same thing change nothing further."""
        # An error naming both `temperature` and `top_p` is mended by giving up the one that matters less.
        names = [name for name in fault.parameters if name in PLAIN_SAMPLING] or [fault.parameters[0]]
        if names[0] in self._thinking_switch(False):
            if sent[names[0]] == self._thinking_switch(self.thinking).get(names[0]):
                raise KairosError(f"{self.model} cannot switch thinking ({fault}). Leave the thinking flag out.")
            names = [_SKIP]
        if names == ["top_logprobs"]:
            names = ["many_logprobs" if sent["top_logprobs"] == _MOST_ALTERNATIVES else "logprobs"]
        self._refused.update(names)

    def notes(self) -> list[str]:
        notes = [N_IGNORED] if any(returned < asked for asked, returned in self._choices.copy()) else []
        refused = self._refused - {"many_logprobs", _SKIP, *_CONTINUING}
        if refused.issuperset(_CAP_FIELDS):
            refused -= set(_CAP_FIELDS)
            notes.append("The server refused the token cap under both its names, so replies ran to its own limit.")
        for name in sorted(refused):
            what = "a system message" if name == "system" else f"`{name}`"
            notes.append(f"The server refused {what}, so {_CONSEQUENCES.get(name, 'its own default applied')}.")
        return notes

    def _thinking_switch(self, thinking: bool | None) -> dict[str, object]:
        if thinking is None:
            return {}
        if self.provider is OPENROUTER:
            return {"reasoning": {"enabled": thinking}}
        if self.provider.hosted or self.ollama:
            return {"reasoning_effort": "medium" if thinking else "none"}
        return {"chat_template_kwargs": {"enable_thinking": thinking}}
