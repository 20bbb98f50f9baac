"""Models that run in this process, through transformers."""

from kairos.models.base import Model
from kairos.models.settings import ModelSettings, Runtime


def open_local(settings: ModelSettings, runtime: Runtime) -> Model:
    from kairos.models.local.model import LocalModel

    return LocalModel(settings, runtime)
