"""What puts every figure of a run in doubt, wherever they are shown."""

from kairos.records.requests import PROMPT_CUT
from kairos.storage.manifest import Manifest


def run_warnings(manifest: Manifest) -> list[str]:
    seen = manifest.data.trained_on
    trained = [f"The model was trained on {seen} of these questions. Choose other --data or --seed."] if seen else []
    return [*trained, *(note for note in manifest.notes if note == PROMPT_CUT)]
