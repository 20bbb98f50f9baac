"""A team without models: invented tasks, and workers who are right with set probabilities.

The size of any gain follows from these constants, and says nothing about real models. The default of `--explore` was
chosen on other random draws of this simulation, and on no real task.
"""

from collections.abc import Sequence
from random import Random

from baremem.streams import SEEDS
from baremem.team.features import describe
from baremem.team.replay import Replay
from baremem.team.settings import TeamSettings
from baremem.team.tasks import Report, SubTask, SubTaskRecord, TeamTask, fill
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.peers.base import advice_on
from kairos.peers.simulated import always, draw_names, skilled_peer
from kairos.records.questions import Question
from kairos.seeding import rng_for
from kairos.settings import require_episodes
from kairos.storage.manifest import DataRecord

TASKS = 2400
_SKILLS = 0.8, 0.65, 0.5, 0.35
"""Dealt to the workers anew for each kind of sub-task, or once for all kinds."""
_HOPS = {2: 1252, 3: 760, 4: 405}
"""As in MuSiQue's validation split."""
_BEYOND_EVERYONE = 0.1
_CATCHES_WRONG, _REJECTS_RIGHT = 0.30, 0.06
"""What BaRe-Mem's authors measured for the check by Qwen3-4B."""
_KINDS = {
    "person": ("Who founded {}?", "Who is the author of {}?"),
    "place": ("Where is {} located?", "Where was {} born?"),
    "date": ("When did {} begin?", "When was {} opened?"),
    "count": ("How many people live in {}?", "How many members does {} have?"),
    "owner": ("Which company owns {}?", "Which company is the maker of {}?"),
    "language": ("What language is spoken in {}?", "What language was {} written in?"),
}
_SYLLABLES = [consonant + vowel for consonant in "bdgklmnprstv" for vowel in "aeiou"]


class SimulatedCrew:
    """The memory gets only each sub-task's words. It is never told the kind."""

    def __init__(self, session: Session, settings: TeamSettings) -> None:
        data = session.plan.data
        real = {
            "--worker": bool(settings.worker),
            "--subtasks lead": settings.subtasks == "lead",
            "--features states": settings.features == "states",
            "--data": data.data != "musique",
        }
        for flag in filter(real.get, real):
            raise KairosError(f"The simulation brings its own tasks and workers, so {flag} needs a real --model.")
        strategies = len(Replay((), [""] * len(_SKILLS), settings, 0).strategies(1))
        tasks, orders = data.limit or TASKS, settings.orders or SEEDS
        require_episodes({"tasks (--limit)": tasks, "orders (--orders)": orders, "strategies": strategies})
        self._seed = session.seed
        self.names = draw_names(len(_SKILLS), rng_for("workers", self._seed))
        self._skills = {kind: self._deal(kind if settings.skills == "by-kind" else "all") for kind in _KINDS}
        self._kinds: dict[str, str] = {}
        self.jobs = [self._job(f"simulated-{number + 1}") for number in range(tasks)]
        session.manifest.data = DataRecord(name="a simulation", questions=len(self.jobs))
        session.manifest.build["skills"] = self._skills
        depends = "depends" if settings.skills == "by-kind" else "does not depend"
        session.note(f"Tasks, workers and the lead's check are simulated. Skill {depends} on the kind of sub-task.")

    def collect(self, subtasks: Sequence[SubTask]) -> list[SubTaskRecord]:
        states = describe([each.text for each in subtasks], None)
        return [SubTaskRecord(state, self._reports(each)) for each, state in zip(subtasks, states, strict=True)]

    def _deal(self, kind: str) -> dict[str, float]:
        return dict(zip(self.names, rng_for("skills", self._seed, kind).sample(_SKILLS, len(_SKILLS)), strict=True))

    def _job(self, name: str) -> TeamTask:
        rng, steps = rng_for("task", self._seed, name), []
        for number in range(rng.choices(list(_HOPS), list(_HOPS.values()))[0]):
            kind = self._kinds[f"{name}/{number + 1}"] = rng.choice(list(_KINDS))
            subject = f"#{number}" if number else _invented(rng)
            steps.append({"question": rng.choice(_KINDS[kind]).format(subject), "answer": _invented(rng)})
        text = " ".join(step["question"] for step in steps)
        return TeamTask.of(Question(name, text, (), steps[-1]["answer"], "reading", extra={"steps": steps}))

    def _reports(self, subtask: SubTask) -> dict[str, Report]:
        step, golds = subtask.job.steps[subtask.number], [str(each.answer) for each in subtask.job.steps]
        rng = rng_for("reports", self._seed, *subtask.key)
        answerable = rng.random() >= _BEYOND_EVERYONE and subtask.text == fill(step.text, golds[: subtask.number])
        reports = {}
        for name, skill in self._skills[self._kinds[step.id]].items():
            (said,) = advice_on(
                step, [skilled_peer(name, always(skill * answerable), always((rng.random(), "Nowhere")))]
            )
            correct = said.answer == step.answer
            accepted = rng.random() >= (_REJECTS_RIGHT if correct else _CATCHES_WRONG)
            reports[name] = Report(said.text, correct, accepted)
        return reports


def _invented(rng: Random) -> str:
    return "".join(rng.choices(_SYLLABLES, k=3)).capitalize()
