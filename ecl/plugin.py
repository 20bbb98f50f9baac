"""The parts that this package adds to the suite."""

from kairos.registry import Command, Plugin

PLUGIN = Plugin(
    agents={
        "single": "kairos.agents.prompted:Solo",
        "aggregation": "kairos.agents.prompted:Peers",
        "one-stage": "kairos.agents.prompted:Plain",
        "one-stage-naming": "ecl.training.agents:Naming",
        "ecl-implicit": "ecl.agents:Implicit",
        "ecl-explicit": "ecl.agents:Explicit",
    },
    trainers={"ecl": "ecl.training.method:EclMethod"},
    protocols={"ecl": "ecl.protocol:Ecl"},
    checks={"ecl": "ecl.selfcheck:CASES"},
    commands={"ecl": Command("ecl.cli:app", "Test whether an agent learns whom to trust.")},
)
