"""`--system-prompt`: a text that opens every prompt of an agent, and a short name for that variant."""

import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import BeforeValidator, Field

from kairos.errors import KairosError
from kairos.paths import expanded
from kairos.questions.files.decoding import decode, read_bytes
from kairos.seeding import digest
from kairos.settings import NO_FLAG, Settings, check_text

_LONGEST_PATH = 255
_LIKE_A_FILE = re.compile(r"\S*/\S+|[^\n]*\.(?:txt|md|jinja|prompt)", re.IGNORECASE)


def _as_texts(value: object) -> list[str]:
    return [str(each or "") for each in (value if isinstance(value, list | tuple) else [value])]


class Variants(Settings):
    flag_heading = "Agents"

    system_prompt: Annotated[list[str], BeforeValidator(_as_texts)] = Field(
        [], description="A text, or a file that holds it, to open the agents' prompts. Repeat for several; '' is none."
    )


class BuiltUnderPrompt(Settings):
    """For a protocol whose models all answer at the build. The prompt is then fixed for the life of a run folder."""

    system_prompt: str | None = Field(None, json_schema_extra=NO_FLAG)


@dataclass(frozen=True)
class SystemPrompt:
    name: str = ""
    text: str = ""

    @classmethod
    def parse(cls, given: str) -> "SystemPrompt":
        """A file's prompt is named after the file, so that an edit takes its place. A text is named after itself."""
        if not (given := given.strip()):
            return cls()
        is_short = len(given.encode()) <= _LONGEST_PATH
        if is_short and (path := expanded(given)).is_file():
            text = decode(path, read_bytes(path))[0].strip()
            if not text:
                raise KairosError(f"{path} is empty. Write the system prompt in it.")
            check_text(text, f"The system prompt in {path}")
            return cls(_slug(path.stem), text)
        if is_short and _LIKE_A_FILE.fullmatch(given):
            raise KairosError(f"--system-prompt {given} looks like a file's name, and there is no such file.")
        return cls(f"{_slug(given)}-{digest(given)[:4]}".lstrip("-"), given)


def _slug(text: str) -> str:
    return "-".join(re.findall(r"\w+", text.lower())[:5])[:40] or "prompt"
