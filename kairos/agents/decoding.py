"""How answers are drawn from a model, and the defaults that suit each model."""

from dataclasses import replace
from typing import Self

from pydantic import Field, field_validator

from kairos.agents.tally import Tags
from kairos.answers.thinking import holds_thought
from kairos.errors import IncompleteError
from kairos.models.base import MAX_TOKENS, THINKING_MAX_TOKENS, Model
from kairos.prompts.rendering import Layout
from kairos.records.questions import Task
from kairos.records.requests import GenerateRequest, Readout
from kairos.settings import Settings

_THINKING_TEMPERATURE = 0.6
"""What the cards of Qwen3, SmolLM3 and DeepSeek-R1 advise. Decoded greedily, such models repeat themselves."""
_PROBE = Task("What is 17 minus 8?", ("7", "9", "11", "25"))
_PROBE_TOKENS, _SERVED_PROBE_TOKENS = 16, 1024
"""A server's template may open the thought, which then shows only when it closes."""


class Decoding(Settings):
    """What is left unset comes from the model and the protocol."""

    readout: Readout | None = Field(
        None,
        description="Read a written reply, or sample from the probabilities of the options' letters or of their texts. "
        "The default suits the model.",
    )
    samples: int | None = Field(None, ge=1, le=128, description="Samples whose majority is the answer.")
    temperature: float | None = Field(None, ge=0, description="The sampling temperature.")
    max_tokens: int | None = Field(
        None, ge=1, description=f"The cap on one reply: {MAX_TOKENS}, or {THINKING_MAX_TOKENS} if the model thinks."
    )
    thinking_budget: int | None = Field(
        None, ge=1, description="Tokens that a thinking model may write before it is asked for its answer."
    )
    force_answers: bool | None = Field(
        None, description="Ask a reply that reaches the cap for its answer. On by default."
    )
    reasoning_model: bool | None = Field(
        None, description="Whether the model thinks before it answers. By default its template or a probe tells."
    )
    think_tags: str = Field("<think>,</think>", description="The pair of tags around a model's reasoning.")

    @field_validator("think_tags")
    @classmethod
    def _is_a_pair(cls, value: str) -> str:
        if value.count(",") != 1 or not all(value.split(",")):
            raise ValueError("give an opening and a closing tag, with a comma between them")
        return value

    @property
    def tags(self) -> Tags:
        opening, closing = self.think_tags.split(",")
        return opening, closing

    @property
    def thinks(self) -> bool:
        """Whether replies begin with a thought. The letter readout leaves no room for one."""
        return bool(self.reasoning_model) and self.readout != "letter"

    def needs_probe(self, model: Model) -> bool:
        writes = (self.readout or model.default_readout) == "generate"
        return writes and self.reasoning_model is None and model.thinks is None

    def resolve(self, model: Model, samples: int = 1, temperature: float = 0.0) -> Self:
        """Fill in what is unset. This asks the model one question if nothing else tells whether it thinks."""
        thinks = _shows_thinking(model, self.tags) if self.needs_probe(model) else bool(model.thinks)
        known = self.over(readout=model.default_readout, reasoning_model=thinks)
        room = max(THINKING_MAX_TOKENS, (self.thinking_budget or 0) + MAX_TOKENS)
        return known.over(
            samples=samples,
            temperature=temperature or (_THINKING_TEMPERATURE if known.thinks else 0.0),
            max_tokens=room if known.thinks else MAX_TOKENS if known.readout == "letter" else model.default_max_tokens,
            force_answers=True,
        )

    def over(self, **defaults: object) -> Self:
        """Lay what is set over these defaults."""
        return self.model_validate(defaults | self.model_dump(exclude_none=True))


def _shows_thinking(model: Model, tags: Tags) -> bool:
    local = "continue" in model.capabilities
    prompt = replace(Layout("letter").prompt(_PROBE), prefill="")
    request = GenerateRequest(prompt, _PROBE_TOKENS if local else _SERVED_PROBE_TOKENS, _THINKING_TEMPERATURE, seed=0)
    (reply,) = model.generate([request])
    if reply.status == "pending":
        raise IncompleteError(f"{model.name} did not answer a first request ({reply.error}). Run the command again.")
    long_winded = not local and reply.status == "truncated"
    return bool(reply.reasoning) or holds_thought(reply.text, tags) or long_winded
