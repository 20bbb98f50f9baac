"""Read a run's saved replies again with today's extraction rules, without the model."""

from dataclasses import dataclass, replace

from kairos.agents.tally import Tags, tally_replies
from kairos.answers.grading import CodePermission
from kairos.core.plan import Plan
from kairos.records.decision import Decision
from kairos.runs.runner import graded
from kairos.runs.summaries import summarise
from kairos.storage.files import replacing
from kairos.storage.folder import RunFolder
from kairos.storage.integrity import require_whole_build


@dataclass
class Rescored:
    trials: int = 0
    changed: int = 0
    stale: int = 0
    """Earlier steps and beliefs that now read differently. Later prompts were built on the old reading."""


def rescore(folder: RunFolder, *, run_code: CodePermission = False) -> Rescored:
    """Replace the answers and summaries derived from the replies. The replies themselves never change."""
    plan, result = Plan.stored(folder.manifest()), Rescored()
    tags, protocol = plan.decoding.tags, Plan.stored(folder.manifest(), all_parts=True).protocol
    folder.require_trials("rescoring")
    with folder.lock():
        require_whole_build(folder)
        agents = list(folder.manifest().agents)
        for agent in agents:
            for part in protocol.parts(folder):
                if not (log := folder.trials(agent, part.name)).path.exists():
                    continue
                questions = {episode.id: episode.question for episode in part.episodes}
                with replacing(log.path) as file:
                    for trial in log:
                        decision = _reread(trial.decision, tags)
                        result.trials += 1
                        result.changed += decision.answer != trial.decision.answer
                        result.stale += sum(
                            _stale_steps(each, tags) for each in (decision, *(t.decision for t in trial.earlier))
                        )
                        correct = graded(questions[trial.id], decision, run_code)
                        file.write(log.encode(replace(trial, decision=decision, correct=correct)))
        result.stale += sum(_stale_steps(belief.decision, tags) for belief in folder.build_trials("beliefs"))
        summarise(folder, plan.protocol, agents)
    return result


def _reread(decision: Decision, tags: Tags) -> Decision:
    if decision.final is None or not decision.steps[decision.final].replies:
        return decision
    steps = list(decision.steps)
    step = steps[decision.final] = tally_replies(steps[decision.final], tags)
    return replace(decision, answer=step.answer, status=step.status, steps=tuple(steps))


def _stale_steps(decision: Decision, tags: Tags) -> int:
    return sum(tally_replies(step, tags).answer != step.answer for step in decision.steps if step.replies)
