"""What puts a run's figures in doubt, wherever they are shown."""

from kairos.metrics.failures import failure_warning
from kairos.metrics.readout import readout_warnings
from kairos.records.requests import PROMPT_CUT
from kairos.records.summary import Summary
from kairos.storage.manifest import Manifest


def run_warnings(manifest: Manifest) -> list[str]:
    texts = [note for note in manifest.notes if note == PROMPT_CUT]
    if seen := manifest.data.trained_on:
        texts.append(f"The model was trained on {seen} of these questions. Choose other --data or --seed.")
    if (beliefs := manifest.build.get("beliefs")) and (lost := failure_warning(beliefs["failures"], "Beliefs")):
        texts.append(lost)
    return texts


def agent_warnings(agent: str, summary: Summary) -> list[str]:
    # Pooled with a clean control, one part's failures could pass unnoticed.
    parts = {f"{agent}, in '{name}'": part for name, part in summary.parts.items()}
    texts = [failure_warning(summary.failures, agent)]
    if not texts[0]:
        texts += [failure_warning(part["failures"], who) for who, part in parts.items()]
    if summary.pending:
        texts.append(f"{agent}: {summary.pending} episodes are pending, so its figures cover only the rest. Run again.")
    else:
        texts += [
            f"{who}: only {taken} of the {part['episodes']} episodes were played. Choose that part again to finish it."
            for who, part in parts.items()
            if (taken := part["failures"]["trials"]) < part["episodes"]
        ]
    return [*filter(None, texts), *readout_warnings(summary.readout, agent)]
