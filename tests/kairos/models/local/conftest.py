from functools import cache

import pytest

from tests.support.tiny import build_tiny_model


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Give the folder of a tiny model, built once for each set of arguments."""

    @cache
    def folder(architecture="llama", **options):
        return build_tiny_model(tmp_path_factory.mktemp(architecture), architecture, **options)

    return folder
