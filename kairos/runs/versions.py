"""An agent's trials stand only while its options, its system prompt, and a user's code and templates are unchanged."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from kairos.agents.spec import AgentSpec
from kairos.agents.user_code import code_of, files_read, hash_of, watching_files
from kairos.core.resuming import refuse_changes
from kairos.core.session import Session
from kairos.storage.manifest import AgentVersion, Manifest


@contextmanager
def playing(session: Session, spec: AgentSpec) -> Iterator[None]:
    """Set aside the results of other versions of this agent and its prompt, and record what this one rests on."""
    manifest, folder, module = session.manifest, session.folder, spec.agent_type.__module__
    options, now = spec.options.model_dump(mode="json"), AgentVersion(system_prompt=spec.system.text or None)
    home = Path(getattr(sys.modules.get(module), "__file__", None) or "notebook").absolute().parent
    sources: dict[Path, str] = {}
    if spec.is_built_in:
        refuse_changes(folder, manifest.agents.setdefault(spec.label, options), options)
    else:
        now.code, paths = code_of(spec.agent_type)
        sources = {path: hashed for path in paths if (hashed := hash_of(path))}
    changes = {label: list(_changes(manifest, label, spec, now, home)) for label in manifest.agents}
    if stale := [label for label, changed in changes.items() if changed and folder.parts_played(label)]:
        what = " and ".join(dict.fromkeys(each for label in stale for each in changes[label]))
        manifest.add_notes(
            f"After a change in the {what}, the results of {' and '.join(stale)} were moved to "
            f"{folder.set_aside(stale).name}. Playing an agent again asks only the prompts that have changed."
        )
    kept = {} if changes.get(spec.label) else manifest.versions.get(spec.label, now).files

    def record() -> None:
        """Before any trial rests on it."""
        if not spec.is_built_in:
            manifest.agents[spec.label] = options
            read = sorted((sources | files_read(module)).items())
            now.files = kept | {os.path.relpath(path, home): hashed for path, hashed in read}
        if now != AgentVersion():
            manifest.versions[spec.label] = now
        session.save()

    record()
    with nullcontext() if spec.is_built_in else watching_files(module, record):
        yield


def _changes(manifest: Manifest, label: str, spec: AgentSpec, now: AgentVersion, home: Path) -> Iterator[str]:
    """What has changed for a stored variant, as far as it shares this one's class or its system prompt."""
    stored = manifest.versions.get(label, AgentVersion())
    if label.partition("@")[2] == spec.system.name and stored.system_prompt != now.system_prompt:
        yield "system prompt"
    if spec.is_built_in or re.split("[+@]", label)[0] != re.split("[+@]", spec.label)[0]:
        return
    if label == spec.label and manifest.agents[label] != spec.options.model_dump(mode="json"):
        yield "options"
    if stored.code != now.code:
        yield "code"
    yield from (f"file {name}" for name, hashed in stored.files.items() if hash_of(home / name) != hashed)
