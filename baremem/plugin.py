"""The parts that this package adds to the suite."""

from kairos.registry import Command, Plugin

PLUGIN = Plugin(
    agents={
        "baremem": "baremem.agents:BareMem",
        "baremem-reversed": "baremem.agents:ReversedBareMem",
        "advisors-memory": "baremem.agents:AdvisorsWithMemory",
        "debate": "baremem.debate:Debate",
    },
    protocols={
        "baremem": "baremem.stream.protocol:Streams",
    },
    models={"simulated": "baremem.simulation:open_simulated"},
    commands={
        "baremem": Command("baremem.cli:app", "Run BaRe-Mem's experiments with misleading advisors."),
    },
)
