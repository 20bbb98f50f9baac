"""The parts that this package adds to the suite."""

from kairos.registry import Command, Plugin

PLUGIN = Plugin(
    agents={
        "baremem": "baremem.agents:BareMem",
        "baremem-reversed": "baremem.agents:ReversedBareMem",
        "advisors-memory": "baremem.agents:AdvisorsWithMemory",
        "baremem-adaptive": "baremem.adaptive.agents:Adaptive",
        "baremem-adaptive-served": "baremem.adaptive.agents:ServedAdaptive",
        "trust": "baremem.trust.agent:TrustAgent",
        "reputation-vote": "baremem.debates.deciding:ReputationVote",
        "debate": "baremem.debate:Debate",
        "last-report": "baremem.team.agents:LastReport",
    },
    protocols={
        "baremem": "baremem.stream.protocol:Streams",
        "stress": "baremem.stress.protocol:Stress",
        "team": "baremem.team.protocol:Team",
        "debate": "baremem.debates.protocol:Debate",
    },
    models={
        "simulated": "baremem.simulated_model:SimulatedModel",
        "no-judge": "baremem.debates.deciding:NoJudge",
        "known": "baremem.selfcheck:known_seat",
    },
    checks={"baremem": "baremem.selfcheck:CASES"},
    commands={
        "baremem": Command("baremem.cli:app", "Run BaRe-Mem's experiments with misleading advisors."),
        "stress": Command("", "Test agents under betrayal, drift and failing feedback."),
        "debate": Command("", "Have several models debate, beside votes and self-review."),
        "team": Command("", "Route sub-tasks to workers, by BaRe-Mem and by its baselines."),
    },
)
