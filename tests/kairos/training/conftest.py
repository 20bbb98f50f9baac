from tests.support.training import workshop  # noqa: F401
