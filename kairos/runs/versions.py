"""An agent's trials stand only while its options, its system prompt, and a user's code and templates are unchanged."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kairos.agents.spec import AgentSpec
from kairos.agents.user_code import code_of, hash_of, package_of, watching_files
from kairos.core.resuming import refuse_changes
from kairos.core.session import Session
from kairos.storage.manifest import AgentVersion


@contextmanager
def playing(session: Session, spec: AgentSpec) -> Iterator[None]:
    """Set aside the results of another version of this agent, and record what this one rests on."""
    manifest, folder, label = session.manifest, session.folder, spec.label
    options, stored = spec.options.model_dump(mode="json"), manifest.versions.get(label, AgentVersion())
    now = AgentVersion(system_prompt=spec.system.text or None)
    home = Path(getattr(sys.modules.get(spec.agent_type.__module__), "__file__", None) or "notebook").absolute().parent
    if spec.is_built_in:
        refuse_changes(folder, manifest.agents.setdefault(label, options), options)
    else:
        now.code, sources = code_of(spec.agent_type)
        hashes = {path: hash_of(path) for path in sources} | dict(spec.files)
        now.files = {os.path.relpath(path, home): hashed for path, hashed in sorted(hashes.items()) if hashed}
    same = {
        "options": spec.is_built_in or manifest.agents.get(label) == options,
        "system prompt": stored.system_prompt == now.system_prompt,
        "code": stored.code == now.code,
        **{f"file {name}": hash_of(home / name) == hashed for name, hashed in stored.files.items()},
    }
    if all(same.values()):
        now.files = stored.files | now.files
    elif folder.parts_played(label):
        changed = " and ".join(what for what, is_same in same.items() if not is_same)
        manifest.add_notes(
            f"{label} was played again after a change in its {changed}, with the saved replies to unchanged prompts. "
            f"Its earlier results are in {folder.set_aside([label]).name}/{label}."
        )
    if not spec.is_built_in:
        manifest.agents[label] = options
    if now != AgentVersion():
        manifest.versions[label] = now
    session.save()
    if spec.is_built_in:
        yield
        return
    written: set[str] = set()

    def opened(path: Path, writes: bool) -> None:
        name = os.path.relpath(path, home)
        if writes:  # Its own log or cache, which would differ every time.
            written.add(name)
            now.files.pop(name, None)
        elif name not in now.files and name not in written and (hashed := hash_of(path)):
            now.files[name] = hashed
            session.save()  # Before any trial rests on it.

    with watching_files(package_of(spec.agent_type), opened):
        yield
