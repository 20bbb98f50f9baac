"""How answers are drawn from a model, and the defaults that suit each model."""

from dataclasses import replace
from typing import Self

from pydantic import Field, field_validator

from kairos.agents.tally import Tags
from kairos.answers.thinking import holds_thought
from kairos.errors import IncompleteError, KairosError
from kairos.models.base import MAX_TOKENS, THINKING_MAX_TOKENS, Model
from kairos.prompts.rendering import Layout
from kairos.records.questions import Task
from kairos.records.requests import GenerateRequest, Readout, Reply
from kairos.settings import Count, Settings, Temperature

_THINKING_TEMPERATURE = 0.6
"""What the cards of Qwen3, SmolLM3 and DeepSeek-R1 advise. Decoded greedily, such models repeat themselves."""
_PROBE = Task("What is 17 minus 8?", ("7", "9", "11", "25"))
_PROBE_TOKENS, _SERVED_PROBE_TOKENS = 16, 1024
"""A server's template may open the thought, which then shows only when it closes."""


class Decoding(Settings):
    """What is left unset comes from the model and the protocol."""

    flag_heading = "Reading answers"

    readout: Readout | None = Field(
        None,
        description="How an answer is got from the model. `generate` has it write a reply, which is then read. "
        "`letter` draws from its probabilities for the options' letters, and is far quicker. `score` draws from those "
        "for the options' texts, for tiny models.  [default: generate; score for SmolLM2-135M and -360M]",
    )
    samples: int | None = Field(
        None,
        ge=1,
        le=128,
        description="Samples whose majority is the answer.  [default: 5 where beliefs are built, else 1]",
    )
    temperature: Temperature | None = Field(
        None, description="The sampling temperature.  [default: 0.7 where beliefs are built, else 0, or 0.6 to think]"
    )
    max_tokens: Count | None = Field(
        None, description=f"The cap on one reply.  [default: {MAX_TOKENS}; {THINKING_MAX_TOKENS} if hosted or thinking]"
    )
    thinking_budget: Count | None = Field(
        None, description="Tokens that a thinking model may write before it is asked for its answer."
    )
    force_answers: bool | None = Field(
        None, description="Ask a reply that reaches the cap for its answer.  [default: on]"
    )
    reasoning_model: bool | None = Field(
        None, description="Whether the model thinks before it answers.  [default: found out]"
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

    def resolve(self, model: Model, samples: int = 1, temperature: float = 0.0, *, check: bool = False) -> Self:
        """Fill in what is unset. This asks the model one question if nothing else tells whether it thinks.

        `check` is for work that is about to begin and to record the result. It refuses a setting that the model would
        not apply, and replaces such a default by what holds. Work that is resumed must keep the settings it has.
        """
        thinks, given = bool(model.thinks), self.model_dump(exclude_none=True)
        if check:
            model.check_settings(given)
        trial = check and model.needs_trial and self.readout != "score"
        if self.needs_probe(model) or trial:
            tried = given.get("temperature", temperature or _THINKING_TEMPERATURE)
            reply = self._probe(model, tried if trial else _THINKING_TEMPERATURE)
            if check:  # A server whose parser does not suit the model files a plain answer as reasoning.
                model.check_settings(given, thought=reply.reasoning not in ("", reply.text) or self._has_tags(reply))
            if self.needs_probe(model):
                long_winded = "continue" not in model.capabilities and reply.status == "truncated"
                thinks = bool(reply.reasoning) or self._has_tags(reply) or long_winded
        known = self.over(readout=model.default_readout, reasoning_model=thinks)
        wanted = given.get("temperature", temperature or (_THINKING_TEMPERATURE if known.thinks else 0.0))
        applied = model.applied_temperature(wanted) if check else wanted
        if "temperature" in given and applied != wanted:
            raise KairosError(
                f"{model.name} would not apply --temperature {wanted:g}: here it samples at {applied:g}. "
                "Leave the temperature out."
            )
        room = max(THINKING_MAX_TOKENS, (self.thinking_budget or 0) + MAX_TOKENS)
        return known.over(
            samples=samples,
            temperature=applied,
            max_tokens=room if known.thinks else MAX_TOKENS if known.readout == "letter" else model.default_max_tokens,
            force_answers=True,
        )

    def over(self, **defaults: object) -> Self:
        """Lay what is set over these defaults."""
        own = self.model_dump(exclude_none=True)
        return self.parse(defaults | own, flags=True, stored=own)

    def _has_tags(self, reply: Reply) -> bool:
        return holds_thought(reply.text, self.tags)

    def _probe(self, model: Model, temperature: float) -> Reply:
        # A server that is told to think may want more room than its least thinking budget.
        served = MAX_TOKENS if model.thinks else _SERVED_PROBE_TOKENS
        prompt = replace(Layout("letter").prompt(_PROBE), prefill="")
        cap = _PROBE_TOKENS if "continue" in model.capabilities else served
        (reply,) = model.generate([GenerateRequest(prompt, cap, temperature, seed=0)])
        if reply.status == "pending":
            raise IncompleteError(
                f"{model.name} did not answer a first request ({reply.error}). Run the command again."
            )
        return reply
