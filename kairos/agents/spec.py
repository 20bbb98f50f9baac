"""An agent as a user names it: `plain`, `baremem:gamma=2,shadow=0.1`, or `mine.py:Wary:entropy=0.6`."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from kairos.agents.base import Agent
from kairos.agents.reader import Reader
from kairos.agents.system_prompts import SystemPrompt
from kairos.agents.user_code import is_built_in, load_file
from kairos.errors import KairosError, unknown_name
from kairos.paths import expanded
from kairos.registry import registry
from kairos.seeding import digest
from kairos.settings import EARLIER_DEFAULT, Settings, parse_pairs, split_options

Named = str | type[Agent] | tuple[str | type[Agent], Mapping[str, object]]
"""From Python, a pair gives an agent its options."""

_FILE = re.compile(r"(?P<path>[^=]+?\.py)(?::(?P<name>\w*)(?:[:,](?P<options>.*))?)?", re.IGNORECASE | re.DOTALL)
_LONGEST_LABEL = 200


@dataclass(frozen=True)
class AgentSpec:
    label: str
    """Names the results folder, so that different options and system prompts never share one."""
    agent_type: type[Agent]
    options: Settings
    system: SystemPrompt = field(default_factory=SystemPrompt)

    @classmethod
    def parse(cls, agent: Named, *, may_load: bool = False) -> "AgentSpec":
        """A Python file is run only with `may_load`, which is never given for a name that came from a file."""
        agent, more = agent if isinstance(agent, tuple) and len(agent) == 2 else (agent, {})
        rest = ""
        if not isinstance(agent, str):
            name, agent_type = _label_of(agent), agent
        elif in_file := _FILE.fullmatch(agent):
            if not may_load:
                raise KairosError(
                    f"Permission to run code is never taken from a file. Give a sweep {agent} with --agent. For a "
                    "debate's seat, which is stored, install the agent; see docs/agents.md."
                )
            path, rest = expanded(in_file["path"]), in_file["options"] or ""
            agent_type = _class_in(path, in_file["name"] or "")
            name = _label_of(agent_type)
        else:
            name, _, rest = agent.partition(":")
            agent_type = registry().load("agents", name)
        first, others = split_options(rest)
        given = {**parse_pairs([first, *others] if rest else []), **more}
        try:
            options = agent_type.options_type.parse(given)
        except KairosError as error:
            raise KairosError(f"Agent '{name}': {error}") from None
        label = "+".join([name, *(f"{key}={value}" for key, value in sorted(given.items()))])
        label = re.sub(r"[^\w.+=-]", "_", label)
        if len(label.encode()) > _LONGEST_LABEL:
            label = f"{label[:40]}-{digest(label)[:4]}"
        return cls(label, agent_type, options)

    @property
    def is_built_in(self) -> bool:
        return is_built_in(self.agent_type)

    def under(self, system: SystemPrompt) -> "AgentSpec":
        return replace(self, label=f"{self.label}@{system.name}", system=system) if system.text else self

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
        return self.agent_type(reader.with_system(self.system.text) if self.system.text else reader, self.options)


def split_agents(text: str) -> list[str]:
    """Read "a,b" as two agents, unless the comma lies among one agent's options."""
    names: list[str] = []
    for piece in text.split(","):
        is_agent = piece.partition(":")[0] in registry().agents or _FILE.fullmatch(piece)
        is_option = names and not is_agent and "=" in names[-1] + piece
        names.append(f"{names.pop()},{piece}" if is_option else piece)
    return names


def _class_in(path: Path, name: str) -> type[Agent]:
    module = load_file(path)
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Agent) and not is_built_in(value)
    }
    if not found:
        raise KairosError(f"{path} defines no subclass of kairos.Agent. See docs/agents.md.")
    if not name and len(found) > 1:
        raise KairosError(f"{path} has several agents. Name one, as in {path}:{next(iter(found))}.")
    if name and name not in found:
        raise unknown_name(f"class in {path}", name, found)
    return found[name or next(iter(found))]


def _label_of(agent: object) -> str:
    if not (isinstance(agent, type) and issubclass(agent, Agent)):
        raise KairosError(f"Give an agent's name, or a subclass of Agent without calling it, not {agent!r}.")
    if inspect.isabstract(agent):
        raise KairosError(f"The class {agent.__name__} lacks the method answer. Define it, or subclass kairos.Plain.")
    label = re.sub(r"(?<=[a-z])(?=[A-Z])", "-", agent.__name__).lower()
    if label in registry().agents and registry().load("agents", label) is not agent:
        raise KairosError(f"The class {agent.__name__} would share its results with the agent '{label}'. Rename it.")
    return label
