"""The parts that this package provides by name."""

from kairos.registry import Command, Plugin

PLUGIN = Plugin(
    agents={
        "plain": "kairos.agents.prompted:Plain",
        "empowered": "kairos.agents.prompted:Empowered",
        "reflection": "kairos.agents.prompted:Reflection",
        "solo": "kairos.agents.prompted:Solo",
        "peers": "kairos.agents.prompted:Peers",
        "reasoned": "kairos.training.agents:Reasoned",
        "inner-debate": "kairos.training.agents:InnerDebate",
        "majority": "kairos.agents.votes:Majority",
        "majority-own": "kairos.agents.votes:MajorityWithOwn",
        "best-record": "kairos.agents.votes:BestRecord",
        "weighted-vote": "kairos.agents.votes:WeightedVote",
        "weighted-vote-own": "kairos.agents.own_votes:WeightedVoteWithOwn",
    },
    protocols={
        "kairos": "kairos.protocols.grid.protocol:Grid",
        "competence": "kairos.protocols.competence:Competence",
        "group-size": "kairos.protocols.group_size:GroupSize",
        "pressure": "kairos.protocols.pressure.protocol:Pressure",
    },
    trainers={
        "sft": "kairos.training.social:Sft",
        "grpo": "kairos.training.social:Grpo",
    },
    checks={"kairos": "kairos.selfcheck.cases:CASES", "pressure": "kairos.selfcheck.pressure:CASES"},
    commands={
        "run": Command("kairos.cli.benchmark:run_app", "Build a model's benchmark, evaluate it and write the report."),
        "build": Command("kairos.cli.benchmark:build_app", "Build a benchmark from a model's own beliefs."),
        "evaluate": Command("kairos.cli.benchmark:evaluate_app", "Run an agent on a built benchmark."),
        "competence": Command("", "Does a model follow rapport or competence?"),
        "group-size": Command("", "Sweep the number of opposing peers."),
        "pressure": Command("kairos.cli.pressure:app", "Apply the pressures in a file, and split them into causes."),
        "report": Command("kairos.cli.results:report_app", "Write a run's report again, without the model."),
        "rescore": Command("kairos.cli.results:rescore_app", "Read a run's saved replies again, without the model."),
        "train": Command("kairos.cli.train:app", "Train a model from a recipe, and evaluate it before and after."),
        "data": Command("kairos.cli.data:app", "List, show and convert questions."),
        "sweep": Command("kairos.cli.sweep:app", "Run a grid of models, agents and protocols from one file."),
        "leaderboard": Command("kairos.cli.leaderboard:app", "Rank runs in a page, a table or a figure for a paper."),
        "compare": Command("kairos.cli.compare:app", "Give paired differences between two agents or two runs."),
        "export": Command("kairos.cli.logs:export_app", "Write trials as CSV or Parquet, or as a log for Inspect."),
        "analyse": Command("kairos.cli.logs:analyse_app", "Report who moves whom in any multi-agent system's log."),
        "agents": Command("kairos.cli.catalog:agents_app", "List the agents and their options."),
        "models": Command("kairos.cli.catalog:models_app", "List the models' short names."),
        "selfcheck": Command("kairos.cli.selfcheck:app", "Measure false alarms and coverage on models of known truth."),
        "doctor": Command("kairos.cli.doctor:app", "Check in a few requests what a model can do."),
    },
)
