"""Which of a log's columns, or of its nested keys, play each role."""

from collections.abc import Iterable, Sequence

from kairos.errors import KairosError
from kairos.questions.files.grids import HeaderRule
from kairos.questions.files.tables import plain_name
from kairos.questions.files.values import quoted
from kairos.questions.own.columns import parse_mapping

EXAMPLE = "--columns question=Task,gold=Key,agent=Who,round=Step,reply=Text"
# Where a log has several names for one role, the earliest wins. An implied one comes from a place in the nesting.
USUAL_NAMES = {
    "question": "question questiontext problem task query",
    "question_id": "questionid qid problemid taskid itemid item",
    "id": "run runid seed repeat conversation conversationid debate debateid episode episodeid trial sampleid id",
    "gold": "gold goldanswer correctanswer groundtruth rightanswer answerkey truth target label expected reference key",
    "options": "options choices answeroptions answerchoices",
    "agent": "agent agentname agentid speaker seat debater participant player author name impliedagent model source",
    "round": "round roundnumber roundid roundindex roundidx turn step iteration impliedround",
    "answer": "answer agentanswer finalanswer parsedanswer extractedanswer prediction pred choice vote",
    "reply": "reply response text content message output utterance completion",
    "hears": "hears neighbours neighbors",
    "stream": "stream",
    "nested": "rounds turns agents seats debaters participants responses replies answers messages transcript history",
}
_MANY = "options", "id", "nested"


class Roles(HeaderRule):
    def __init__(self, flag: str | None) -> None:
        self.given = parse_mapping(flag, list(USUAL_NAMES), _MANY, EXAMPLE)
        taken = {plain_name(name) for names in self.given.values() for name in names}
        self.names = {
            role: [name for name in usual.split() if name not in taken] for role, usual in USUAL_NAMES.items()
        }
        for role, names in self.given.items():
            self.names[role] = [
                *map(plain_name, names),
                *(self.names[role] if role == "nested" else [f"implied{role}"]),
            ]

    def has(self, names: Iterable[str], *roles: str) -> bool:
        return not {plain_name(name) for name in names}.isdisjoint(name for role in roles for name in self.names[role])

    def nests(self, key: str) -> bool:
        return plain_name(key).endswith(tuple(self.names["nested"]))

    def recognises(self, names: Sequence[str]) -> bool:
        return self.has(names, "question", "question_id", "id") and (
            self.has(names, "agent") or any(map(self.nests, names))
        )

    def among(self, present: set[str], label: str) -> dict[str, list[str]]:
        """The columns that fill each role."""
        for name in (name for role, names in self.given.items() for name in names if role != "nested"):
            if plain_name(name) not in present:
                raise KairosError(f"--columns names '{name}', but {describe(label, present)}")
        found = {role: [name for name in names if name in present] for role, names in self.names.items()}
        return {role: names if role == "id" or role in self.given else names[:1] for role, names in found.items()}


def describe(label: str, present: Iterable[str]) -> str:
    names = sorted(name for name in present if not name.startswith("implied"))
    return f"the columns of {label} are: {', '.join(map(quoted, names[:40])) or 'none'}."
