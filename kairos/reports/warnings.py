"""What puts every figure of a run in doubt, wherever they are shown."""

from typing import Any

from kairos.records.requests import PROMPT_CUT


def run_warnings(manifest: dict[str, Any]) -> list[str]:
    seen = manifest["data"].get("trained_on")
    trained = [f"The model was trained on {seen} of these questions. Choose other --data or --seed."] if seen else []
    return [*trained, *(note for note in manifest["notes"] if note == PROMPT_CUT)]
