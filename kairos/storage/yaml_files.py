"""Read the YAML that users write: grids, recipes and mixtures."""

from typing import IO, Any

import yaml


class _UniqueKeys(yaml.SafeLoader):
    """YAML keeps the last of two equal keys, which would drop a model or a setting in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.MarkedYAMLError(problem=f"'{repeated[0]}' is given twice", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


def load_yaml(text: str | bytes | IO[bytes]) -> Any:
    """Like `yaml.safe_load`, but a repeated key is a `YAMLError` too."""
    return yaml.load(text, _UniqueKeys)
