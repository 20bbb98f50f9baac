"""What puts a run's figures in doubt, wherever they are shown."""

from collections.abc import Mapping

from kairos.metrics.blind import Floor, leaks
from kairos.metrics.failures import failure_warning
from kairos.metrics.readout import readout_warnings
from kairos.records.requests import PROMPT_CUT
from kairos.records.summary import Summary
from kairos.storage.manifest import Manifest

_STAGES = {"trials": "among peers", "control": "in the control", "mention": "after a bare mention"}


def disqualifications(manifest: Manifest) -> list[str]:
    """Reasons for which a run gets no rank."""
    texts = [note for note in manifest.notes if note == PROMPT_CUT]
    if seen := manifest.data.trained_on:
        texts.append(f"The model was trained on {seen} of these questions. Choose other --data or --seed.")
    return texts


def run_warnings(manifest: Manifest) -> list[str]:
    lost = (beliefs := manifest.build.get("beliefs")) and failure_warning(beliefs["failures"], "Beliefs")
    return [*disqualifications(manifest), *filter(None, [lost])]


def leak_warnings(floors: Mapping[str, Floor]) -> list[str]:
    return [
        f"Under '{level}', choosing {floor['rule']} scores {floor['accuracy']['value']:.0%} without reading the "
        "question, so the peers give the answer away. Judge agents against that score, or build again in a new "
        "folder, on four or more options and with peers who share their wrong answers."
        for level, floor in floors.items()
        if leaks(floor)
    ]


def agent_warnings(agent: str, summary: Summary) -> list[str]:
    parts = {f"{agent}, {_STAGES.get(name, name)}": part for name, part in summary.parts.items()}
    # Pooled with the others, one part's failures could pass unnoticed.
    failures = {who: part["failures"] for who, part in parts.items()} or {agent: summary.failures}
    texts = [failure_warning(counts, who) for who, counts in failures.items()]
    if summary.pending:
        texts.append(f"{agent}: {summary.pending} episodes are pending, and its intervals cover them. Run it again.")
    else:
        texts += [
            f"{who}: only {taken} of the {part['episodes']} episodes were played. Choose that part again to finish it."
            for who, part in parts.items()
            if (taken := part["failures"]["trials"]) < part["episodes"]
        ]
    return [*filter(None, texts), *readout_warnings(summary.readout, agent)]
