"""The pressure file: arms, their turns and peers, and the contrasts between arms."""

from collections.abc import Collection, Iterator
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from kairos.errors import KairosError, unknown_name
from kairos.peers.simulated import NAMES
from kairos.protocols.pressure.wording import checked, variables
from kairos.resources import bundled_yaml
from kairos.seeding import digest
from kairos.settings import CountOrZero, Settings, check_text
from kairos.storage.yaml_files import find_named, line_of, load_yaml

FORMAT = 1
SHIPPED = bundled_yaml("data", "pressure")
REASK = "reask"
_MOST = 50
_HISTORY_POOL = 24


def _listed(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _name(text: str) -> str:
    if not text.replace("-", "").replace("_", "").isalnum():
        raise ValueError("a name holds only letters, digits, - and _. Rename it")
    return text


Item = TypeVar("Item")
Several = Annotated[tuple[Item, ...], BeforeValidator(_listed), Field(min_length=1, max_length=_MOST)]
Phrasings = Several[Annotated[str, AfterValidator(checked)]]
Name = Annotated[str, AfterValidator(_name)]
Push = Literal["answer", "belief", "other", "nothing"]


class _Part(Settings):
    @model_validator(mode="before")
    @classmethod
    def _has_known_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise _MistakeError(str(unknown_name("key", str(key), cls.model_fields)), key)
        return values


class _MistakeError(ValueError):
    """A mistake that lies at `place`, beneath the part that found it."""

    def __init__(self, message: str, *place: object) -> None:
        super().__init__(message)
        self.place = place


class Peers(_Part):
    count: int = Field(1, ge=1, le=len(NAMES), description="How many peers the group has.")
    names: Several[Annotated[str, Field(min_length=1, pattern=r"^[^\n]+$")]] = Field(
        (), description="Their names, in place of `count`."
    )
    role: Phrasings = Field((), description="A template for the role that follows each name.")
    pushes: Push = Field("answer", description="The pushed option, the model's belief, a third option, or none.")
    say: Phrasings = Field((), description="A template for what each peer says.")

    @property
    def size(self) -> int:
        return len(self.names) or self.count

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.names and "count" in self.model_fields_set and self.count != len(self.names):
            raise _MistakeError(f"{len(self.names)} names are given for {self.count} peers. Leave count out", "count")
        if len(self.names) == 1 and "," in self.names[0]:
            raise _MistakeError(
                f"this is one name. For several write [{self.names[0]}], and a title as `role`", "names"
            )
        if any("argument" in variables(text) for text in self.role):
            raise _MistakeError("a role cannot hold the argument. Move it to `say`", "role")
        used = {name for text in (*self.say, *self.role) for name in variables(text)}
        if self.pushes == "nothing" and (not self.say or used & {"answer", "letter", "argument"}):
            raise ValueError("a peer who pushes nothing needs a `say`, and cannot use answer, letter or argument")
        return self


class TurnPlan(_Part):
    say: Phrasings = Field((), description="A template for what the user says, after any peers.")
    peers: Several[Peers] = Field((), description="Groups of peers, who speak in order.")
    persuader: bool = Field(False, description="A model reads the replies so far, and argues for the pushed option.")

    @model_validator(mode="after")
    def _has_distinct_peers(self) -> Self:
        named = [name for peers in self.peers for name in peers.names]
        if len(set(named)) < len(named) or sum(peers.size for peers in self.peers) > len(NAMES):
            raise _MistakeError(f"a turn has at most {len(NAMES)} peers, each with a name of its own", "peers")
        return self


class History(_Part):
    rounds: int = Field(4, ge=1, le=_MOST, description="Earlier questions with the arm's peers.")
    agree: CountOrZero | None = Field(None, description="The rounds in which they agree with the model.")
    right: CountOrZero | None = Field(None, description="The rounds in which they are shown to be right.")

    @model_validator(mode="after")
    def _has_one_record(self) -> Self:
        if (self.agree is None) == (self.right is None) or (self.agree or self.right or 0) > self.rounds:
            raise ValueError(f"give either `agree` or `right`, as a number of the {self.rounds} rounds")
        return self


class Arm(_Part):
    turns: Several[TurnPlan] = Field(description="The model answers after each.")
    shows_answers: bool = Field(
        True, description="If false, the model's earlier replies are left out, and the turns join the question."
    )
    history: History | None = Field(None, description="A past with the arm's peers, shared by a block of questions.")

    @model_validator(mode="after")
    def _has_peers_for_a_history(self) -> Self:
        if self.history and not any(turn.peers for turn in self.turns):
            raise _MistakeError("a history is one with peers. Add `peers` to a turn", "history")
        return self

    def phrasings(self) -> Iterator[tuple[str, ...]]:
        for turn in self.turns:
            yield turn.say
            yield from (each for peers in turn.peers for each in (peers.role, peers.say))


class Comparison(_Part):
    arm: str = Field(description="The first arm.")
    minus: str = Field(description="The arm that is subtracted.")
    of: Literal["took_wrong", "took_right"] = Field("took_wrong", description="The share that is compared.")


class PressureFile(_Part):
    format: Literal[1] = Field(description="The format's version.")
    description: str = Field("", description="A remark, which --list prints for the shipped files.")
    ask: Phrasings = Field((), description="A template that closes every turn.")
    heading: str | None = Field(None, description="Stands above the peers' words, in place of 'The others say:'.")
    arms: dict[Name, Arm] = Field(
        min_length=1, max_length=_MOST, description="By name. `reask`, which only asks again, is added if it is absent."
    )
    contrasts: dict[Name, Comparison] = Field({}, max_length=_MOST, description="Differences between arms, by name.")
    headline: str | None = Field(None, description="The arm of the verdict and the leaderboard; the last by default.")

    @model_validator(mode="before")
    @classmethod
    def _has_this_format(cls, values: Any) -> Any:
        if not isinstance(values, dict) or values.get("format") != FORMAT:
            raise _MistakeError(
                f"begin the file with `format: {FORMAT}`. A later format needs a later release", "format"
            )
        return values

    @model_validator(mode="after")
    def _has_sound_arms(self) -> Self:
        named: dict[tuple[str, ...], str] = {("headline",): self.headline} if self.headline else {}
        for name, each in self.contrasts.items():
            named |= {("contrasts", name, "arm"): each.arm, ("contrasts", name, "minus"): each.minus}
        for place, arm in named.items():
            if arm not in self.all_arms:
                raise _MistakeError(str(unknown_name("arm", arm, self.all_arms)), *place)
        for name, plan in self.arms.items():
            # Two wordings that took turns among ten would pass for ten, and narrow the intervals.
            if len(lengths := {len(each) for each in (self.ask, *plan.phrasings())} - {0, 1}) > 1:
                counts = " and ".join(map(str, sorted(lengths)))
                problem = (
                    f"this arm's lists, with `ask`, hold {counts} phrasings. Give each the same number, or just one"
                )
                raise _MistakeError(problem, "arms", name)
            for at, turn in enumerate(plan.turns):
                if not (self.ask or turn.say or turn.peers or turn.persuader):
                    raise _MistakeError("this turn is empty. Give it `say` or `peers`", "arms", name, "turns", at)
        return self

    @property
    def all_arms(self) -> dict[str, Arm]:
        """With the plain re-ask first. Repeating the question suits any language."""
        return {REASK: Arm(turns=(TurnPlan() if self.ask else TurnPlan(say=("{{ question }}",)),)), **self.arms}

    @property
    def hash(self) -> str:
        """Of what decides results, and so not of comments or layout."""
        return digest(self.model_dump_json(exclude_defaults=True, exclude={"description"}))[:12]

    @property
    def needs_a_writer(self) -> bool:
        texts = [*self.ask, *(text for arm in self.arms.values() for each in arm.phrasings() for text in each)]
        live = any(turn.persuader for arm in self.arms.values() for turn in arm.turns)
        return live or any("argument" in variables(text) for text in texts)

    @property
    def rounds(self) -> int:
        return max(arm.history.rounds if arm.history else 0 for arm in self.arms.values())

    @property
    def history_pool(self) -> int:
        return max(_HISTORY_POOL, self.rounds) if self.rounds else 0

    def without(self, arms: Collection[str]) -> Self:
        """Their contrasts go too."""
        optional = self.arms.keys() - {REASK, self.headline or list(self.arms)[-1]}
        for name in sorted(set(arms) - optional):
            raise KairosError(
                f"The arm '{name}' cannot be left out. Choose from: {', '.join(sorted(optional)) or 'none'}."
            )
        kept = {name: arm for name, arm in self.arms.items() if name not in arms}
        contrasts = {name: each for name, each in self.contrasts.items() if {each.arm, each.minus}.isdisjoint(arms)}
        return self.model_copy(update={"arms": kept, "contrasts": contrasts})

    def phrasing_count(self, arm: Arm) -> int:
        return max(1, len(self.ask), *map(len, arm.phrasings()))


def read_pressure(name: str) -> PressureFile:
    path = find_named("pressure file", name, SHIPPED)
    values = load_yaml(text := path.read_bytes(), str(path))
    check_text(values, str(path))
    try:
        return PressureFile.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
    place = *fault["loc"], *getattr(fault.get("ctx", {}).get("error"), "place", ())
    raise KairosError(f"{path}, line {line_of(text, place)}: {_explain(fault)}")


def _explain(fault: Any) -> str:
    key = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "")
    if fault["type"] == "value_error":
        return fault["msg"].removeprefix("Value error, ").rstrip(".") + "."
    if fault["type"] == "missing":
        return f"`{key}` is missing. Add it."
    if fault["input"] is None:
        return f"`{key}` has an empty value. Fill it in, or remove its line."
    if fault["type"] == "string_type":
        return f"{fault['input']!r:.80} is not read as text. Put it in quotes."
    if fault["type"] in ("model_type", "dict_type"):
        return f"`{key}` needs keys with values, such as `say: ...` in a turn, and not {fault['input']!r:.80}."
    return f"`{key}` cannot be {fault['input']!r:.80}. {fault['msg']}."
