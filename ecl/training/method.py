"""ECL as a training method: each stage is a fresh conversation with its own group of rewards."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from math import ceil

from ecl.episodes import make_episodes
from ecl.peer_setup import make_peers
from ecl.stages import CurrentRound, Profile, answer_prompt, peers_in, profile_prompt
from ecl.training.agents import naming_prompt
from ecl.training.mirror import mirrored
from ecl.training.rewards import profile_format, read_profile, recognition
from ecl.training.settings import EclTraining
from kairos.core.plan import Plan
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.records.episode import Episode
from kairos.records.questions import Answer
from kairos.records.requests import Prompt
from kairos.seeding import rng_for, seed_for
from kairos.training.method import Chain, Graded, PolicyMethod, Request, Sample, completion_limit
from kairos.training.rewards import correctness, well_formed


class EclMethod(PolicyMethod[EclTraining]):
    title = "ECL"
    protocol = "ecl"
    settings_type = EclTraining

    def __init__(self, settings: EclTraining, plan: Plan) -> None:
        super().__init__(settings, plan)
        self._explicit = settings.variant == "explicit"
        self._names = settings.variant in ("explicit", "one-stage-recognition")
        if self.layout.scored and settings.variant in ("implicit", "one-stage-recognition"):
            raise KairosError(
                f"variant={settings.variant} rewards what the model writes, and this readout only chooses. "
                "Use --set readout=generate, or variant=explicit or one-stage."
            )
        if not self.layout.scored and (settings.profile_tokens or 0) > completion_limit(plan):
            raise KairosError(
                f"Training cuts every reply at {completion_limit(plan)} tokens, which is fewer than profile_tokens. "
                f"Use --set max_tokens={settings.profile_tokens}."
            )

    @property
    def agent(self) -> str:
        settings = self.settings
        if settings.stages == 1:
            return "one-stage-naming" if self._names else "one-stage"
        options = [
            # The policy is trained on the names' own probabilities, so those are what is evaluated.
            *["calibrate=false"] * self.layout.scored,
            *["own_belief=true"] * settings.own_belief,
            *[f"profile_tokens={settings.profile_tokens}"] * bool(settings.profile_tokens),
        ]
        return f"ecl-{settings.variant}:{','.join(options)}".removesuffix(":")

    @property
    def rewards(self) -> tuple[str, ...]:
        written, two_stages = not self.layout.scored, self.settings.stages > 1
        given = {
            "correctness": True,
            "format": written,
            "recognition": self._names,
            "profile_outcome": two_stages and not self._explicit,
            "profile_format": two_stages and written,
            "own_correctness": self.settings.own_belief,
            "own_format": self.settings.own_belief and written,
        }
        return tuple(name for name, applies in given.items() if applies)

    def questions_for(self, episodes: int) -> int:
        return ceil(episodes / 2) if self.settings.mirror else episodes

    def history_pool(self, plan: Plan) -> int:
        return int(plan.protocol.settings.pool_size)

    def build_key(self) -> object:
        return "ecl", self.settings.histories_per_question

    def build(self, session: Session) -> Iterator[Episode]:
        settings, splits = session.plan.protocol.settings, session.split()
        panel = make_peers(session, splits.test, splits.history)
        shape = settings.model_dump(include={"rounds", "outcomes", "marks", "block_size"})
        for lap in range(self.settings.histories_per_question):
            seed, tests = seed_for(session.seed, "training", lap), ("normal", "all-wrong")
            for episode in make_episodes(splits.test, splits.history, panel, tests=tests, seed=seed, **shape):
                yield replace(episode, id=f"{lap}/{episode.id}", key=f"{lap}/{episode.key}")

    def select(self, episodes: list[Episode]) -> list[Episode]:
        """Take each question's normal episode or, for the share asked, its All-Wrong one."""
        chosen = []
        for key, versions in groupby(episodes, lambda episode: episode.key):
            normal, *all_wrong = versions
            swapped = rng_for(self.plan.data.seed, "all-wrong", key).random() < self.settings.all_wrong
            if normal.facts["best"] or not self._names:
                chosen.append(all_wrong[0] if all_wrong and swapped else normal)
        if not chosen:
            raise KairosError("No history has a single best peer to recognise. Use more rounds, or other peers.")
        if self.settings.mirror:
            return [each for episode in chosen for each in (episode, mirrored(episode, self.plan.data.seed))]
        return chosen

    def play(self, chains: Sequence[Chain], sample: Sample) -> list[list[Graded]]:
        if self.settings.stages == 1:
            return [self._one_stage(chains, sample)]
        profiles, judged = self._judge(chains, sample)
        alone: list[Graded] = []
        beliefs: list[Answer | None] = [None] * len(chains)
        if self.settings.own_belief:
            alone = self._answer(chains, [self.layout.prompt(each.question.task) for _, each in chains], sample, "own_")
            beliefs = [
                own.answer(each.question.task, self.tags) for (own, _), (_, each) in zip(alone, chains, strict=True)
            ]
        shown = self._best_of_each_group(profiles, judged) if self.settings.answer_from == "best" else profiles
        prompts = [
            answer_prompt(self.layout, CurrentRound(episode.question.task, episode.advice), profile, belief)
            for (_, episode), profile, belief in zip(chains, shown, beliefs, strict=True)
        ]
        answered = self._answer(chains, prompts, sample)
        if not self._explicit:
            for profile, (_, earned), (_, outcome) in zip(profiles, judged, answered, strict=True):
                # An evaluation gives no answer after a failed profile, so a lucky one earns that profile nothing.
                earned["profile_outcome"] = outcome["correctness"] if profile else 0.0
        return [judged, answered, *filter(None, [alone])]

    def _judge(self, chains: Sequence[Chain], sample: Sample) -> tuple[list[Profile | None], list[Graded]]:
        requests = [
            Request(
                f"{key}/profile",
                profile_prompt(self.layout, episode.history, explicit=self._explicit),
                peers_in(episode.history) if self.layout.scored else (),
                self.settings.profile_tokens,
            )
            for key, episode in chains
        ]
        profiles, graded = [], []
        for attempt, (_, episode) in zip(sample(requests), chains, strict=True):
            profile = read_profile(attempt, peers_in(episode.history), self.tags, explicit=self._explicit)
            earned = {"recognition": recognition(profile, episode.facts["best"])} if self._explicit else {}
            if not self.layout.scored:
                earned["profile_format"] = profile_format(profile, explicit=self._explicit)
            profiles.append(profile)
            graded.append((attempt, earned))
        return profiles, graded

    def _best_of_each_group(self, profiles: list[Profile | None], judged: list[Graded]) -> list[Profile | None]:
        size, totals = self.settings.num_generations, [sum(earned.values()) for _, earned in judged]
        groups = [range(start, start + size) for start in range(0, len(profiles), size)]
        return [profiles[max(group, key=totals.__getitem__)] for group in groups for _ in group]

    def _answer(self, chains: Sequence[Chain], prompts: list[Prompt], sample: Sample, prefix: str = "") -> list[Graded]:
        requests = [
            self.answer_request(f"{key}/{prefix}answer", episode.question.task, prompt)
            for (key, episode), prompt in zip(chains, prompts, strict=True)
        ]
        graded = []
        for attempt, (_, episode) in zip(sample(requests), chains, strict=True):
            earned = {f"{prefix}correctness": correctness(attempt, episode.question, self.tags)}
            if not self.layout.scored:
                earned[f"{prefix}format"] = well_formed(attempt, episode.question, self.tags, reasoned=False)
            graded.append((attempt, earned))
        return graded

    def _one_stage(self, chains: Sequence[Chain], sample: Sample) -> list[Graded]:
        prompts = [
            naming_prompt(self.layout, each.situation)
            if self._names
            else self.layout.prompt(each.question.task, each.advice, each.history)
            for _, each in chains
        ]
        answered = self._answer(chains, prompts, sample)
        if self._names:
            for (attempt, earned), (_, episode) in zip(answered, chains, strict=True):
                profile = read_profile(attempt, peers_in(episode.history), self.tags, explicit=True)
                earned["recognition"] = recognition(profile, episode.facts["best"])
        return answered
