"""Read the YAML that users write: grids, recipes, mixtures and pressure files."""

from collections import Counter
from collections.abc import Sequence
from io import BytesIO, StringIO
from pathlib import Path
from typing import Any

import yaml

from kairos.errors import KairosError, unknown_name
from kairos.paths import expanded

_DEEPEST = 50
_MOST_VALUES = 100_000


class _StrictLoader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        """Aliases let a few lines stand for a value that is endless, or too large to check or print."""
        level, count = [node], 0
        for _ in range(_DEEPEST):
            count += sum(len(each.value) for each in level if isinstance(each, yaml.CollectionNode))
            if count > _MOST_VALUES:
                raise yaml.YAMLError(f"it holds more than the limit of {_MOST_VALUES:,} values.")
            level = [child for each in level for child in _children(each)]
        if level:
            raise RecursionError
        return super().construct_document(node)

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, OverflowError):  # PyYAML passes on its converters' errors.
            problem = f"{node.value!r:.40} is not a valid {node.tag.rpartition(':')[2]}. Mend it, or put it in quotes"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark) from None

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        """YAML keeps the last of two equal keys, which would drop a model or a setting in silence."""
        keys = Counter(key.value for key in _children(node)[::2] if isinstance(key, yaml.ScalarNode))
        if repeated := [key for key, count in keys.items() if count > 1]:
            raise yaml.MarkedYAMLError(problem=f"'{repeated[0]}' is given twice", problem_mark=node.start_mark)
        return super().construct_mapping(node, deep)


def _children(node: yaml.Node) -> list[yaml.Node]:
    if isinstance(node, yaml.MappingNode):
        return [part for pair in node.value for part in pair]
    return node.value if isinstance(node, yaml.SequenceNode) else []


def load_yaml(text: str | bytes, subject: str = "It") -> Any:
    """Like `yaml.safe_load`, but a repeated key is refused too, and every fault is a `KairosError`."""
    try:
        # From a stream, an error gives the line's number and does not quote it, with any key that it holds.
        return yaml.load(StringIO(text) if isinstance(text, str) else BytesIO(text), _StrictLoader)
    except RecursionError:
        raise KairosError(
            f"{subject} is nested deeper than the limit of {_DEEPEST} levels. Check its brackets."
        ) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # The last two come of an escape such as \UFFFFFFFF.
        problem = " ".join(str(error).replace('in "<file>", ', "at ").split())
        hint = " It holds no-break spaces: retype them." if "\\xa0" in repr(text) else ""
        hint += " Put text that holds {{ in quotes." if "{{" in repr(text) else ""
        raise KairosError(f"{subject} is not valid YAML: {problem}{hint}") from None


def line_of(text: bytes, place: Sequence[object]) -> int:
    """The line of the value that these keys and indexes lead to in valid YAML, or of the nearest one around it."""
    node, line = yaml.compose(text, yaml.SafeLoader), 0
    for step in place:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
            line = node.start_mark.line
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if key.value == str(step):
                    node, line = value, key.start_mark.line
                    break
    return line + 1


def find_named(kind: str, name: str, shipped: dict[str, Path]) -> Path:
    """The user's file of this name, or else the shipped one."""
    own = expanded(name)
    path = own if own.is_file() else shipped.get(name)
    if path is None:
        raise KairosError(f"{unknown_name(kind, name, shipped)} Or give the path of a YAML file.")
    return path


def read_named(kind: str, name: str, shipped: dict[str, Path]) -> Any:
    path = find_named(kind, name, shipped)
    return load_yaml(path.read_bytes(), str(path))
