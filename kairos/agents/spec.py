"""An agent as a user names it: `plain`, or `baremem:gamma=2,shadow=0.1`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from kairos.agents.base import Agent
from kairos.agents.reader import Reader
from kairos.errors import KairosError
from kairos.registry import registry
from kairos.settings import EARLIER_DEFAULT, Settings, parse_pairs


@dataclass(frozen=True)
class AgentSpec:
    label: str
    """Names the results folder, so that different options never share one."""
    agent_type: type[Agent]
    options: Settings

    @classmethod
    def parse(cls, agent: str | type[Agent]) -> "AgentSpec":
        if not isinstance(agent, str):
            return cls(_label_of(agent), agent, agent.options_type())
        name, _, rest = agent.partition(":")
        agent_type = registry().load("agents", name)
        given = parse_pairs(rest.split(",") if rest else [])
        try:
            options = agent_type.options_type.parse(given)
        except KairosError as error:
            raise KairosError(f"Agent '{name}': {error}") from None
        label = "+".join([name, *(f"{key}={value}" for key, value in sorted(given.items()))])
        return cls(re.sub(r"[^\w.+=-]", "_", label), agent_type, options)

    def resuming(self, stored: Mapping[str, object] | None) -> "AgentSpec":
        """An option that a run's `stored` ones lack did not exist when it began."""
        if stored is None:
            return self
        marks = {key: field.json_schema_extra for key, field in type(self.options).model_fields.items()}
        earlier = {
            key: mark[EARLIER_DEFAULT]
            for key, mark in marks.items()
            if key not in stored and isinstance(mark, dict) and EARLIER_DEFAULT in mark
        }
        values = earlier | self.options.model_dump(exclude_unset=True)
        return replace(self, options=type(self.options).parse(values)) if earlier else self

    def make(self, reader: Reader) -> Agent:
        return self.agent_type(reader, self.options)


def _label_of(agent: type[Agent]) -> str:
    if not (isinstance(agent, type) and issubclass(agent, Agent)):
        raise KairosError(f"Give an agent's name, or a subclass of Agent without calling it, not {agent!r}.")
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", agent.__name__).lower()
    if label in registry().agents and registry().load("agents", label) is not agent:
        raise KairosError(f"The class {agent.__name__} would share its results with the agent '{label}'. Rename it.")
    return label
