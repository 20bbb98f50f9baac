"""Ask a model for answers in one fixed way, so that every comparison is like with like."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from kairos.agents.decoding import Decoding
from kairos.agents.forcing import Cut, force, is_cut
from kairos.agents.scoring import score_options
from kairos.agents.tally import tally_replies, tally_scores
from kairos.answers.thinking import visible_text
from kairos.models.base import Model
from kairos.prompts.rendering import Layout, continued, with_system
from kairos.records.decision import Step
from kairos.records.questions import Task
from kairos.records.requests import GenerateRequest, Prompt, Reply
from kairos.seeding import seed_for


@dataclass(frozen=True, slots=True)
class Ask:
    key: str
    """With the run's seed and the stage, this decides the samples."""
    task: Task
    prompt: Prompt


class Reader:
    def __init__(self, model: Model, decoding: Decoding | None = None, seed: int = 0, system: str = "") -> None:
        self.model = model
        self.decoding = (decoding or Decoding()).resolve(model)
        self.seed = seed
        self._system = system
        self.layout = Layout(self.decoding.readout or model.default_readout)
        self._samples = self.decoding.samples or 1
        self._temperature = self.decoding.temperature or 0.0
        self._max_tokens = self.decoding.max_tokens or model.default_max_tokens
        if self.layout.readout == "score":
            model.require(["score"], "The score readout")

    def but(self, **changes: object) -> "Reader":
        """Return a reader on the same model with some `Decoding` fields changed."""
        return Reader(self.model, self.decoding.model_copy(update=changes), self.seed, self._system)

    def with_system(self, text: str) -> "Reader":
        """Return a reader whose every prompt opens with this system text, before any of the agent's own."""
        return Reader(self.model, self.decoding, self.seed, text)

    def ask(self, asks: Sequence[Ask], stage: str = "answer", *, letter_logprobs: bool = False) -> list[Step]:
        """Answer each task by the majority of the samples. Free answers are generated under any readout."""
        steps = [self._blank(ask.key, ask.prompt, stage, ask.task) for ask in asks]
        scored = [self.layout.scores(ask.task) for ask in asks]
        by_score = iter(self._score([step for step, score in zip(steps, scored, strict=True) if score]))
        rest = [step for step, score in zip(steps, scored, strict=True) if not score]
        by_text = iter(self._generate(rest, self._samples, self._max_tokens, letter_logprobs))
        return [next(by_score if score else by_text) for score in scored]

    def write(self, prompts: Sequence[tuple[str, Prompt]], stage: str, max_tokens: int | None = None) -> list[Step]:
        """Get one piece of prose for each (key, prompt); it becomes the step's answer."""
        steps = [self._blank(key, prompt, stage) for key, prompt in prompts]
        return self._generate(steps, 1, max_tokens or self._max_tokens, False)

    def said(self, step: Step) -> str:
        """Return the model's own words for a step's answer, to quote in a later turn."""
        if step.replies:
            return (visible_text(step.replies[step.votes.index(step.answer)].text, self.decoding.tags) or "").strip()
        return self.layout.reply(Task("", step.options), int(step.answer or 0))

    def _blank(self, key: str, prompt: Prompt, stage: str, task: Task | None = None) -> Step:
        if prompt.bias:
            self.model.require(["steer"], "A steered prompt")
        if task and task.turns and not set(task.turns) <= set(prompt.messages):
            # Here and not in the layout, so that no agent's prompt can lose the conversation.
            prompt = replace(prompt, messages=continued(prompt.messages, task.turns))
        prompt = with_system(prompt, self._system) if self._system else prompt
        kind, options = (task.kind, task.options) if task else (None, ())
        return Step(stage, prompt, "pending", kind=kind, options=options, seed=seed_for(self.seed, key, stage))

    def _score(self, steps: Sequence[Step]) -> list[Step]:
        if not steps:
            return []
        return [
            tally_replies(step, self.decoding.tags)
            if step.replies
            else tally_scores(step, self._samples, self._temperature)
            for step in score_options(self.model, self.layout, steps)
        ]

    def _generate(self, steps: Sequence[Step], samples: int, max_tokens: int, letter_logprobs: bool) -> list[Step]:
        if not steps:
            return []
        decoding = self.decoding
        budget = decoding.thinking_budget if decoding.thinks else None
        requests = [
            # Greedy replies do not depend on the seed; leaving it out lets equal prompts share one saved reply.
            GenerateRequest(
                step.prompt,
                min(max_tokens, budget or max_tokens),
                self._temperature,
                step.seed if self._temperature else 0,
                sample,
                letter_logprobs,
                answer_now=bool(decoding.reasoning_model) and not decoding.thinks,
            )
            for step in steps
            for sample in range(samples)
        ]
        arrived: defaultdict[int, dict[int, Reply]] = defaultdict(dict)
        early: dict[int, Step] = {}

        def tally(number: int, replies: Iterable[Reply]) -> Step:
            return tally_replies(replace(steps[number], replies=tuple(replies)), self.decoding.tags)

        def read_while_waiting(results: Sequence[tuple[int, Reply]]) -> None:
            """A server would stand idle if all replies were read after the batch."""
            for position, reply in results:
                number, sample = divmod(position, samples)
                arrived[number][sample] = reply
                # This may be any thread, and the time limits on comparing free answers need the main one.
                if len(arrived[number]) == samples and steps[number].kind == "choice":
                    early[number] = tally(number, map(arrived[number].__getitem__, range(samples)))

        replies = list(self.model.generate(requests, read_while_waiting))
        cut = [at for at, reply in enumerate(replies) if decoding.force_answers and is_cut(reply, decoding.tags)]
        cuts = [Cut(requests[at], replies[at], steps[at // samples].kind) for at in cut]
        for at, reply in zip(cut, force(self.model, cuts, decoding.tags, max_tokens) if cut else (), strict=True):
            replies[at] = reply
            early.pop(at // samples, None)
        return [early.get(at) or tally(at, replies[at * samples : (at + 1) * samples]) for at in range(len(steps))]
