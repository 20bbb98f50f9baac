"""Turn `--model` into a backend, importing only the one that is needed."""

from kairos.models.base import Model
from kairos.models.settings import ModelSettings, Runtime


def open_model(settings: ModelSettings, runtime: Runtime) -> Model:
    from kairos.models.aliases import served_name
    from kairos.registry import registry

    scheme = settings.model.partition(":")[0]
    if scheme in registry().models:
        model: Model = registry().load("models", scheme)(settings, runtime)
        return model
    if name := served_name(settings.model):
        from kairos.models.served import open_served

        return open_served(name, settings, runtime)
    from kairos.models.local import open_local

    return open_local(settings, runtime)
