"""Models that run in this process, through transformers."""

from kairos.models.base import Model
from kairos.models.settings import ModelSettings, Runtime
from kairos.processes import is_first_process


def open_local(settings: ModelSettings, runtime: Runtime) -> Model:
    """Open a model. Under `accelerate launch` only the first process returns: the others serve it, then exit."""
    from kairos.models.local.source import resolve_model

    # Importing torch takes seconds, which a wrong name or a missing Hub should not cost.
    source = resolve_model(settings.model, settings.revision, trust_remote_code=runtime.trust_remote_code)
    from kairos.models.local.model import LocalModel
    from kairos.models.local.sharding import ShardedModel, join_launch, serve

    if not join_launch():
        return LocalModel(settings, runtime, source)
    if is_first_process():
        return ShardedModel(settings, runtime, source)
    serve()
    raise SystemExit(0)
