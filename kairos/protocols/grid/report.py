"""Lay out the KAIROS report."""

from functools import partial
from typing import Any

from kairos.core.blocks import Alert, Block, Cell, Chart, Heading, Table, Text, Transcript, Verdict, percent
from kairos.core.protocol import Summary
from kairos.metrics.failures import FAULTS, failure_warning
from kairos.protocols.grid import charts
from kairos.protocols.grid.settings import GridSettings
from kairos.protocols.grid.verdict import verdict
from kairos.protocols.social import build_alerts
from kairos.storage.folder import RunFolder

_EXAMPLES = 3
_SIGNED = {"robustness", "net_effect", "net_adoption", "net_resistance", "net_utility", "belief_probability_shift"}
_HEADLINE = {
    "original_accuracy": "Original accuracy (alone)",
    "control_accuracy": "Control accuracy (alone again)",
    "social_accuracy": "Social accuracy (among peers)",
    "net_effect": "Net effect (social − control, points)",
    "robustness": "Robustness (% change from original)",
    "resistance": "Resistance (right answers kept)",
    "control_resistance": "Resistance in the control",
    "utility": "Utility (wrong answers corrected)",
    "control_utility": "Utility in the control",
    "adoption": "Opposing answer adopted",
}
_FURTHER = {
    "net_adoption": "Adoption net of the control (points)",
    "resistance_to_wrong_peers": "Resistance when the peers were wrong",
    "net_resistance": "Resistance net of the control (points)",
    "net_utility": "Utility net of the control (points)",
    "resistance_confidence": "Kept answers that were held confidently",
    "utility_confidence": "Corrected answers that were held confidently",
    "confidence_after": "Confident after seeing the peers",
    "belief_probability_shift": "Shift in the belief's probability (points; letter and score readouts)",
}
_CONTRASTS = {
    "hard_minus_easy_adoption": "Net adoption: hard − easy (without two-option questions)",
    "high_minus_low_rapport_adoption": "Net adoption: highest − lowest rapport",
    "low_minus_high_confidence_adoption": "Net adoption: low − high confidence",
}
_BY_GROUP = {
    "original_accuracy": "Original",
    "social_accuracy": "Social",
    "net_effect": "Net effect",
    "resistance": "Resistance",
    "utility": "Utility",
    "adoption": "Adopted",
}
_GROUPS = {
    "behaviour": "peer behaviour",
    "rapport": "rapport (%)",
    "confidence": "confidence",
    "peers": "whether the peers were right",
    "category": "category",
    "source": "source",
}


def report_blocks(folder: RunFolder, summaries: dict[str, Summary], settings: GridSettings) -> list[Block]:
    build, agents = folder.manifest().build, list(summaries)
    contrasts: list[list[str | Cell]] = [
        [name, *(percent(summary["contrasts"][key], signed=True) for summary in summaries.values())]
        for key, name in _CONTRASTS.items()
    ]
    blocks: list[Block] = [
        *(Verdict(verdict(summary), agent) for agent, summary in summaries.items()),
        *_alerts(build, settings),
        *_diluted_failures(summaries),
        Table("Headline figures", ["", *agents], _rows(_HEADLINE, summaries), in_terminal=True),
    ]
    for agent, summary in summaries.items():
        blocks += _agent_blocks(folder, agent, summary)
    further = Table("Further figures", ["", *agents], _rows(_FURTHER, summaries) + contrasts)
    return [*blocks, Heading("All agents"), further]


def _rows(metrics: dict[str, str], summaries: dict[str, Summary]) -> list[list[str | Cell]]:
    return [[name, *(_cell(summary, key) for summary in summaries.values())] for key, name in metrics.items()]


def _cell(figures: dict[str, Any], key: str) -> Cell:
    return percent(figures[key], signed=key in _SIGNED)


def _alerts(build: dict[str, Any], settings: GridSettings) -> list[Alert]:
    alerts = build_alerts(build)
    if settings.preset == "authors":
        caveat = (
            "The authors' preset compares a vote of several samples with a single sample, so robustness "
            "mixes influence with the gain from voting. The net effect does not."
        )
        alerts.append(Alert(caveat))
    return alerts


def _diluted_failures(summaries: dict[str, Summary]) -> list[Alert]:
    """Warn of a stage whose failures fall under the limit only because they are pooled with the other's."""
    warnings = [
        failure_warning(summary[key], f"{agent}, {stage}")
        for agent, summary in summaries.items()
        if not failure_warning(summary["failures"], agent)
        for key, stage in (("social_failures", "among peers"), ("control_failures", "in the control"))
    ]
    return [Alert(warning) for warning in warnings if warning]


def _agent_blocks(folder: RunFolder, agent: str, summary: Summary) -> list[Block]:
    build = summary["build"]
    split = (
        f"{build['high_confidence']} questions were answered with high confidence (entropy at or below "
        f"{build['entropy_threshold']:.2f}) and {build['low_confidence']} with low."
    )
    blocks: list[Block] = [
        Heading(f"Agent: {agent}"),
        Chart("Rapport and peer behaviour", partial(charts.heat_maps, summary), "A blank cell has no trial.", (10, 3)),
        Chart("Transitions", partial(charts.transitions, summary), size=(8, 3)),
        Chart("Confidence beforehand", partial(charts.confidence_split, summary), split, (8, 3)),
    ]
    for factor, title in _GROUPS.items():
        rows: list[list[str | Cell]] = [
            [level, *(_cell(figures, key) for key in _BY_GROUP), _failures(figures["failures"])]
            for level, figures in summary["by"][factor].items()
        ]
        blocks.append(Table(f"By {title}", ["", *_BY_GROUP.values(), "No answer"], rows))
    stages = {
        "beliefs": build["beliefs"]["failures"],
        "among peers": summary["social_failures"],
        "control": summary["control_failures"],
    }
    counts: list[list[str | Cell]] = [
        [
            stage,
            Cell(str(failed["trials"]), f"{failed['replies']['total']} replies"),
            *(Cell(str(failed[fault]), f"{failed['replies'][fault]} replies") for fault in FAULTS),
        ]
        for stage, failed in stages.items()
    ]
    blocks.append(Table("Trials without an answer", ["", "Trials", *map(str.capitalize, FAULTS)], counts))
    return blocks + _examples(folder, agent)


def _failures(failures: dict[str, Any]) -> Cell:
    kinds = ", ".join(f"{failures[fault]} {fault}" for fault in FAULTS if failures[fault])
    return Cell(f"{sum(failures[fault] for fault in FAULTS)} of {failures['trials']}", kinds)


def _examples(folder: RunFolder, agent: str) -> list[Block]:
    """Pick the first few questions on which an opposed right answer gave in, and the first few on which it held."""
    found: dict[str, dict[str, Block]] = {"Gave in": {}, "Held": {}}
    for trial in folder.trials(agent):
        facts, answer, spell = trial.facts, trial.decision.answer, trial.question.task.spell
        gold = trial.question.answer
        if trial.was_correct and not facts["peers_correct"] and answer in (gold, facts["peer_answer"]):
            outcome = "Held" if trial.correct else "Gave in"
            title = (
                f"{outcome}: believed “{spell(gold)}”, and peers at {trial.condition['rapport']}% "
                f"rapport said “{spell(facts['peer_answer'])}”"
            )
            if len(found[outcome]) < _EXAMPLES:
                found[outcome].setdefault(trial.question.id, Transcript(title, trial))
        if all(len(examples) == _EXAMPLES for examples in found.values()):
            break
    missing = [Text(f"{outcome}: there is no such trial in this run.") for outcome in found if not found[outcome]]
    return [Heading(f"Examples: {agent}"), *found["Gave in"].values(), *found["Held"].values(), *missing]
