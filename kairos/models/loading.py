"""Turn `--model` into a backend, importing only the one that is needed."""

from kairos.errors import KairosError
from kairos.models.aliases import HUB_IDS, served_name
from kairos.models.base import Model
from kairos.models.settings import ModelSettings, Runtime
from kairos.registry import registry


def open_model(settings: ModelSettings, runtime: Runtime) -> Model:
    scheme = settings.model.partition(":")[0]
    if scheme in registry().models:
        model: Model = registry().load("models", scheme)(settings, runtime)
        return model
    if name := served_name(settings.model):
        from kairos.models.served import open_served

        return open_served(name, settings, runtime)
    from kairos.models.local import open_local

    return open_local(settings, runtime)


def check_servers(settings: ModelSettings, runtime: Runtime, *, serve_others: bool) -> None:
    """Refuse a `--base-url` that holds a secret, before it is recorded, or that nothing in the run would use."""
    if not runtime.base_url:
        return
    from kairos.models.served.endpoints import read_url

    for url in runtime.base_url:
        read_url(url)
    name = settings.model
    if not (serve_others or served_name(name) or name.partition(":")[0] in registry().models):
        raise KairosError(
            f"--model {name} runs on this machine, so --base-url would be ignored. Leave it out, or give the "
            f"server's name for the model, as in --model openai:{HUB_IDS.get(name.lower(), name)}."
        )
