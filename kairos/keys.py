"""Recognise API keys, so that none is stored or shown."""

import os
import re
from collections.abc import Mapping

_PREFIX = r"\b(sk|pk|rk|csk|gsk|hf|fw|r8|gh[opsu]|xai|pplx|nvapi|tgp)[-_]"
_PREFIXED = rf"{_PREFIX}[\w-]{{12,}}|\bAIza[\w-]{{12,}}|\bBearer \S"
# Narrower, for any text: hf_datasets_cache is a folder, and forty hex digits are a commit.
_SURE_KEY = re.compile(rf"{_PREFIX}[\w-]{{0,100}}?(?=[a-z]{{0,99}}[A-Z\d])[A-Za-z\d]{{20}}|\bAIza[\w-]{{30}}")
_SHORTEST_SURE_KEY = 16
_RANDOM = r"(?=[A-Za-z]{0,200}\d)(?=\d{0,200}[A-Za-z])[A-Za-z\d]{20,}"
_KEY_SHAPE = re.compile(f"{_PREFIXED}|{_RANDOM}")
_USUAL_NAME = re.compile(r"[A-Z_][A-Z\d_]*|[a-z\d_]*(key|token)")
_SECRET_NAME = re.compile(
    r"(?i)(api|access|secret|private|auth|subscription)[-_]?(key|token)|^(key|token|auth)$|secret$|password"
    r"|authorization|credential|headers$"
)
_SECRET_VARIABLE = re.compile(r"(?i)(key|token|secret|password)(_?\d*)$")


def is_pasted_key(text: str, env: Mapping[str, str] = os.environ) -> bool:
    """Whether what was given as the name of a key's variable is the key itself. Never quote a text that is."""
    if text in env:
        return False
    return text in map(str.strip, env.values()) or bool(_KEY_SHAPE.search(text)) or not _USUAL_NAME.fullmatch(text)


def is_placeholder(key: str) -> bool:
    """Whether it is a word or a number such as EMPTY, which a model may also write."""
    return len(key) < 6 or (len(key) < 12 and (key.isalpha() or key.isdigit()))


def known_keys(env: Mapping[str, str] = os.environ) -> set[str]:
    """The secrets in the environment, told by their variables' names."""
    values = (value.strip() for name, value in env.items() if _SECRET_VARIABLE.search(name))
    return {value for value in values if re.fullmatch(r"[\w.~+/=-]+", value) and not is_placeholder(value)}


def shows_key(text: str) -> bool:
    """Whether a text of any kind, such as a path or a model's name, holds what can only be a key."""
    if len(text) < _SHORTEST_SURE_KEY:
        return False
    return bool(_SURE_KEY.search(text)) or any(key in text for key in known_keys() if len(key) >= _SHORTEST_SURE_KEY)


def option_holds_key(name: str, value: str) -> bool:
    """Whether a model's option, as in `MODEL,name=value`, gives a secret away."""
    match name.strip().replace("-", "_"):
        case "api_key_env":
            return is_pasted_key(value.strip())
        case "base_url":
            return bool(re.search(r"[@?#]", value))
        case "extra_body":
            return holds_key(value) or any(
                map(_SECRET_NAME.search, re.findall(r"""(?<![\w-])([\w-]+)["']?\s*:""", value))
            )
    return bool(_SECRET_NAME.search(name.strip()))


def holds_key(value: object) -> bool:
    """Whether anything in a JSON value is named as a secret, shaped like a key, or known to be one."""
    if isinstance(value, dict):
        return any(_SECRET_NAME.search(name) or holds_key([name, each]) for name, each in value.items())
    if isinstance(value, list):
        return any(map(holds_key, value))
    text = str(value)
    return bool(_KEY_SHAPE.search(text) or re.search(r"://[^/\s]*@", text)) or any(key in text for key in known_keys())
