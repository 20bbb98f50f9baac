"""Begin or resume a run's manifest, and refuse to mix different runs in one folder."""

import platform
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version

from kairos.core.plan import Plan, changeable
from kairos.errors import KairosError
from kairos.models.base import Model
from kairos.peers.first_defaults import DEFAULTS
from kairos.peers.sources import deciding_part
from kairos.settings import NAMES_MODELS, flag, is_marked
from kairos.storage.folder import RunFolder
from kairos.storage.manifest import Manifest

_LIBRARIES = "kairos-suite", "torch", "transformers", "peft", "openai", "datasets", "numpy", "scipy"


def open_manifest(folder: RunFolder, plan: Plan, model: Model) -> Manifest:
    """Return the folder's manifest if it describes this same run, or a new one if the folder holds no work."""
    refuse_other_files(folder)
    if not folder.manifest_path.exists():
        return _new_manifest(plan, model)
    stored = folder.manifest()
    if not folder.holds_work:
        return _new_manifest(plan, model)  # A start that failed on a typo must not block the corrected command.
    if stored.protocol != plan.protocol_name:
        refuse_changes(folder, {"protocol": stored.protocol}, {"protocol": plan.protocol_name})
    # Parsing fills in any setting added since the run was stored.
    before, now = _compared(Plan.stored(stored)), _compared(plan)
    for key in changeable(type(plan.protocol.settings)):
        del before[flag(key)]
    refuse_changes(folder, before, now)
    stored.settings = plan.flat()
    model.resume(stored.model)
    before, now = ({f"the model's {k}": v for k, v in each.items()} for each in (stored.model, model.identity()))
    refuse_changes(folder, before, now)
    for library, installed in library_versions().items():
        if stored.libraries.get(library, installed) != installed:
            stored.add_notes(f"Started with {library} {stored.libraries[library]}, continued with {installed}.")
    return stored


def refuse_other_files(folder: RunFolder) -> None:
    if not folder.manifest_path.exists() and (folder.holds_work or folder.report_path.exists()):
        raise KairosError(f"{folder.path} holds other files and is not a run. Give --out a new or empty folder.")


def refuse_changes(folder: RunFolder, before: Mapping[str, object], now: Mapping[str, object]) -> None:
    changes = [
        f"{key} was {before[key]!r} and is now {now.get(key)!r}" for key in before if before[key] != now.get(key)
    ]
    if changes:
        raise KairosError(
            f"{folder.path} holds a different run: {'; '.join(changes)}. Restore that, or give --out a new folder."
        )


def library_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for library in _LIBRARIES:
        try:
            versions[library] = version(library)
        except PackageNotFoundError:
            continue
    return versions


def _compared(plan: Plan) -> dict[str, object]:
    values = dict(plan.flat())
    for key, field in type(plan.protocol.settings).model_fields.items():
        if is_marked(field, NAMES_MODELS) and (given := getattr(plan.protocol.settings, key)):
            values[key] = deciding_part(given) if isinstance(given, str) else list(map(deciding_part, given))
    return {flag(key): value for key, value in values.items()}


def _new_manifest(plan: Plan, model: Model) -> Manifest:
    return Manifest(
        defaults=DEFAULTS,
        protocol=plan.protocol_name,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        settings=plan.flat(),
        model_name=model.name,
        model=dict(model.identity()),
        libraries=library_versions(),
    )
