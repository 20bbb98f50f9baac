"""`kairos agents` and `kairos models`."""

import inspect

from kairos.cli.main import new_app
from kairos.core.blocks import Row, Table, Verdict
from kairos.models.aliases import HUB_IDS
from kairos.registry import registry
from kairos.reports.terminal import print_blocks

agents_app, models_app = new_app(), new_app()


@agents_app.command()
def agents() -> None:
    """List the agents that --agent takes by name, with their options."""
    rows: list[Row] = []
    for name in registry().agents:
        agent = registry().load("agents", name)
        does = (inspect.getdoc(agent) or "").partition("\n\n")[0].replace("\n", " ")
        defaults = (
            (key, "+".join(v) if isinstance(v, tuple) else v) for key, v in agent.options_type.model_construct()
        )
        options = ", ".join(f"{key}={value}" for key, value in defaults)
        rows.append([name, does + " It needs a local model." * bool(agent.needs), options])
    own = "Set options as in --agent baremem:gamma=2. Your own agent needs no installing: --agent FILE.py:Class."
    print_blocks([Table("", ["Agent", "What it does", "Options"], rows, in_terminal=True), Verdict(own)])


@models_app.command()
def models() -> None:
    """List the short names and the other forms that --model takes."""
    rows: list[Row] = [
        *map(list, HUB_IDS.items()),
        ["OWNER/NAME", "Any chat model on the Hugging Face Hub"],
        ["FOLDER", "Saved weights, a PEFT adapter, or the folder of `kairos train`"],
        ["openai:NAME", "A hosted model, or with --base-url any OpenAI-compatible server"],
    ]
    rows += [[name, "Provided by " + target.partition(".")[0]] for name, target in registry().models.items()]
    print_blocks([Table("", ["Model", "Stands for"], rows, in_terminal=True)])
