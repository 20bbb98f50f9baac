"""Read the YAML that users write: grids, recipes and mixtures."""

from pathlib import Path
from typing import Any

import yaml

from kairos.errors import KairosError, unknown_name


class _UniqueKeys(yaml.SafeLoader):
    """YAML keeps the last of two equal keys, which would drop a model or a setting in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.MarkedYAMLError(problem=f"'{repeated[0]}' is given twice", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


def load_yaml(text: str | bytes, subject: str = "It") -> Any:
    """Like `yaml.safe_load`, but a repeated key is refused too."""
    try:
        return yaml.load(text, _UniqueKeys)
    except yaml.YAMLError as error:
        raise KairosError(f"{subject} is not valid YAML: {' '.join(str(error).split())}") from None


def read_named(kind: str, name: str, shipped: dict[str, Path]) -> Any:
    """Read the user's file of this name, or else the shipped one."""
    own = Path(name).expanduser()
    path = own if own.is_file() else shipped.get(name)
    if path is None:
        raise KairosError(f"{unknown_name(kind, name, shipped)} Or give the path of a YAML file.")
    return load_yaml(path.read_bytes(), str(path))
