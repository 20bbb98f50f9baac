import pytest

from kairos.errors import KairosError
from kairos.models.aliases import hub_id, served_name


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("openai:Qwen/Qwen3-8B", "Qwen/Qwen3-8B"),
        ("openai:llama3.1:8b", "llama3.1:8b"),
        ("GPT-5", "gpt-5"),
        ("gemini-2.5-pro", "gemini-2.5-pro"),
        ("openai/gpt-oss-120b", None),
        ("qwen3-14b", None),
    ],
)
def test_served_name(model, name):
    assert served_name(model) == name


def test_a_served_model_needs_a_name():
    with pytest.raises(KairosError, match="openai:gpt-5"):
        served_name("openai:")


def test_aliases_expand_in_any_case_and_hub_ids_pass_through():
    assert hub_id("Qwen3-14B") == "Qwen/Qwen3-14B"
    assert hub_id("someone/Some-Model") == "someone/Some-Model"


def test_a_mistyped_alias_suggests_the_nearest():
    with pytest.raises(KairosError, match="Did you mean 'smollm2-135m'"):
        hub_id("smolm2-135m")
