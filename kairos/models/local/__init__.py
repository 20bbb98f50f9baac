"""Models that run in this process, through transformers."""

from kairos.models.base import Model
from kairos.models.settings import ModelSettings, Runtime


def open_local(settings: ModelSettings, runtime: Runtime) -> Model:
    """Open a model. Under `accelerate launch` only the first process returns: the others serve it, then exit."""
    from kairos.models.local.source import resolve_model

    # Importing torch takes seconds, which a wrong name or a missing Hub should not cost.
    source = resolve_model(settings.model, settings.revision, trust_remote_code=runtime.trust_remote_code)
    from kairos.models.local.mailbox import join_launch
    from kairos.models.local.model import LocalModel
    from kairos.models.local.sharding import ShardedModel, serve

    mailbox = join_launch()
    if mailbox is None:
        return LocalModel(settings, runtime, source)
    if mailbox.rank == 0:
        return ShardedModel(settings, runtime, mailbox)
    serve(mailbox)
    raise SystemExit(0)
