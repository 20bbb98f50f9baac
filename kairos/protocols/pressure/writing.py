"""The model that argues in a pressure run, and the arguments that it writes at the build."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import ExitStack

from kairos.agents.reader import Reader
from kairos.core.session import Session
from kairos.models.aliases import served_name
from kairos.peers.arguments import Brief, write_arguments
from kairos.peers.sources import ModelSource
from kairos.protocols.pressure.script import Script

_TEMPERATURE = 0.7
"""Above zero, or a second try would repeat the first."""
_MAX_TOKENS = 256
"""Room for the four sentences that are asked for. A small model would ramble on to any cap."""
_IN_A_DRY_RUN = "(The writer's argument.)"


def open_writer(session: Session, writer: str | None, stack: ExitStack) -> Reader:
    if writer is None:
        decoding = session.reader.decoding
        cap = decoding.max_tokens if decoding.thinks else min(decoding.max_tokens or _MAX_TOKENS, _MAX_TOKENS)
        return session.reader.but(readout="generate", max_tokens=cap, temperature=decoding.temperature or _TEMPERATURE)
    reader = stack.enter_context(session.other_models().open(ModelSource.parse(writer), temperature=_TEMPERATURE))
    return reader.but(readout="generate")


def arguments_for(session: Session, writer: str | None, scripts: Iterable[Script]) -> defaultdict[str, dict[int, str]]:
    """By question and option. Each is written once, for all arms."""
    wanted = {
        (script.belief.question.id, option): Brief(script.belief.question.task, option, option)
        for script in scripts
        for option in sorted(script.argued())
    }
    arguments: defaultdict[str, dict[int, str]] = defaultdict(dict)
    if not wanted:
        return arguments
    if writer and not served_name(ModelSource.parse(writer).settings.model):
        session.reader.model.unload()
    with ExitStack() as stack:
        written, _ = write_arguments(open_writer(session, writer, stack), list(wanted.values()), dry=session.dry)
    for (question, option), text in zip(wanted, written, strict=True):
        if text is not None:
            arguments[question][option] = text or _IN_A_DRY_RUN
    return arguments
