import pytest

from kairos.errors import KairosError
from kairos.storage.yaml_files import load_yaml, read_named

DOUBLING = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: x\nseed: 2024-13-45", "'2024-13-45' is not a valid timestamp.*line 2"),
        ("at: 2024-01-01 25:61:00", "not a valid timestamp"),
        ("seed: " + "9" * 5000, "not a valid int"),
        ("seed: 0x_", "not a valid int"),
        ("think: !!bool perhaps", "not a valid bool"),
        ("seed: !!timestamp soon", "not a valid timestamp"),
        ("seed: !!map [1, 1]", "not valid YAML"),
        ('name: "C:\\Uffffffff"', "not valid YAML"),
        ("{[1]: 2}", "unhashable"),
        ("a: 1\na: 2", "'a' is given twice"),
        ("seed: " + "[" * 2000 + "]" * 2000, "nested deeper"),
        ("seed: " + "{a: " * 100 + "1" + "}" * 100, "nested deeper"),
        ("seed: &self [*self]", "nested deeper"),
        ("a:\xa01\nb: 2", "no-break spaces"),
        (DOUBLING, "limit of 100,000 values"),
    ],
    ids=range(15),
)
def test_every_fault_is_a_message(text, message):
    with pytest.raises(KairosError, match=message):
        load_yaml(text)


def test_anchors_and_merges_are_read():
    assert load_yaml("a: &a {x: 1, y: 1}\nb: {<<: *a, y: 2}")["b"] == {"x": 1, "y": 2}


def test_a_tilde_without_a_user_is_an_unknown_name():
    with pytest.raises(KairosError, match="Unknown grid"):
        read_named("grid", "~$grid.yaml", {})
