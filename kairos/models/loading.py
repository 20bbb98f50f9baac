"""Turn `--model` into a backend, importing only the one that is needed."""

from kairos.errors import KairosError
from kairos.models.aliases import HUB_IDS, served_name
from kairos.models.base import Model
from kairos.models.settings import ModelSettings, Runtime
from kairos.registry import registry
from kairos.settings import flag

_VLLM_ONLY = "vllm_python", "vllm_args", "tensor_parallel", "data_parallel"


def open_model(settings: ModelSettings, runtime: Runtime) -> Model:
    scheme = settings.model.partition(":")[0]
    if settings.engine == "vllm":
        if scheme in registry().models or served_name(settings.model):
            raise KairosError(
                f"--engine vllm starts a server for a local model, and {settings.model} is none. Drop it."
            )
        from kairos.models.vllm.model import VllmModel

        return VllmModel(settings, runtime)
    if scheme in registry().models:
        model: Model = registry().load("models", scheme)(settings, runtime)
        return model
    if name := served_name(settings.model):
        from kairos.models.served.model import ServedModel

        return ServedModel(name, settings, runtime)
    for key in settings.request_fields():
        raise KairosError(f"{flag(key)} is for a served model. Add --engine vllm, or leave it out.")
    from kairos.models.local import open_local

    return open_local(settings, runtime)


def check_servers(settings: ModelSettings, runtime: Runtime, *, serve_others: bool) -> None:
    """Refuse a flag that nothing in the run would use."""
    for key in _VLLM_ONLY if settings.engine != "vllm" and not serve_others else ():
        if getattr(runtime, key) != getattr(Runtime(), key):
            raise KairosError(f"{flag(key)} is for vLLM, and would be ignored. Add --engine vllm, or leave it out.")
    name = settings.model
    if runtime.base_url and not (serve_others or served_name(name) or name.partition(":")[0] in registry().models):
        raise KairosError(
            f"--model {name} runs on this machine, so --base-url would be ignored. Leave it out, or give the "
            f"server's name for the model, as in --model openai:{HUB_IDS.get(name.lower(), name)}."
        )
