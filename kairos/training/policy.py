"""GRPO on TRL's trainer: a method's stages as its rollout, and a choice among options as a single action."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import torch
from datasets import Dataset
from torch.nn.functional import pad
from trl import GRPOTrainer

from kairos.errors import KairosError
from kairos.models.local.chat import ChatEncoder
from kairos.records.episode import Episode
from kairos.records.requests import Reply
from kairos.seeding import rng_for, seed_for
from kairos.training.method import Attempt, PolicyMethod, Request
from kairos.training.packing import Menu, Pair, menu_of, option_scores, require_context, token_logprobs
from kairos.training.sharding import ShardedReference


class PolicyTrainer(ShardedReference, GRPOTrainer):
    """The data set has one row for each stage of each episode; TRL repeats a row to make a group.

    Under the letter and score readouts the policy is the softmax, at the sampling temperature, of the choices'
    log-probabilities as an evaluation takes them. A drawn choice is one action, whose log-probability stands at its
    first token; the rest are masked. So the ratio, the clipping and the KL penalty all concern what was sampled.
    """

    def __init__(
        self, method: PolicyMethod[Any], episodes: Sequence[Episode], encoder: ChatEncoder, **trl: Any
    ) -> None:
        self._method, self._episodes, self._encoder = method, episodes, encoder
        self._stages = method.settings.stages
        self._drawn: dict[Pair, tuple[Menu, int]] = {}
        self._from_rollout: dict[Pair, torch.Tensor] = {}
        rows = [f"{position}/{stage}" for position in range(len(episodes)) for stage in range(self._stages)]
        super().__init__(
            train_dataset=Dataset.from_dict({"prompt": rows}),
            reward_funcs=[_reward_named(name) for name in method.rewards],
            rollout_func=lambda prompts, _: self._rollout(prompts),
            **trl,
        )
        alone = self.args.world_size == 1
        self._row_by_row = alone and self.args.use_cpu
        # When one pass trains on just what was sampled, the pass that sampled can serve for the gradient too.
        self._reuses_rollout = alone and self.args.steps_per_generation == self.num_iterations == 1

    def _rollout(self, prompts: list[str]) -> dict[str, object]:
        self._drawn, self._from_rollout = {}, {}
        rows = [(int(position), int(stage)) for position, stage in (prompt.split("/") for prompt in prompts)]
        by_stage = [[position for position, stage in rows if stage == each] for each in range(self._stages)]
        if any(positions != by_stage[0] for positions in by_stage):
            raise RuntimeError("TRL divided an episode's stages between processes.")
        first = self.accelerator.process_index * len(rows)
        chains = [
            (f"{position}/{first + number}", self._episodes[position])
            for number, (position, stage) in enumerate(rows)
            if stage == 0
        ]
        stages = [iter(stage) for stage in self._method.play(chains, self._sample)]
        attempts, earned = zip(*(next(stages[stage]) for _, stage in rows), strict=True)
        return {
            "prompt_ids": [list(attempt.prompt_ids) for attempt in attempts],
            "completion_ids": [list(attempt.completion_ids) for attempt in attempts],
            "logprobs": [attempt.logprobs for attempt in attempts] if self.use_vllm else None,
            "env_mask": [[1] + [int(each.choice is None)] * (len(each.completion_ids) - 1) for each in attempts],
            "earned": list(earned),
        }

    def _sample(self, requests: Sequence[Request]) -> list[Attempt]:
        restricted = self._method.layout.scored
        if any(bool(request.choices) != restricted for request in requests):
            raise ValueError("A request has choices exactly when the readout is letter or score.")
        return self._choose(requests) if restricted else self._write(requests)

    def _choose(self, requests: Sequence[Request]) -> list[Attempt]:
        menus: dict[object, Menu] = {}
        for prompt, choices in dict.fromkeys((request.prompt, request.choices) for request in requests):
            menus[prompt, choices] = menu_of(self._encoder, self._method.layout, prompt, choices)
        with torch.set_grad_enabled(self._reuses_rollout):
            found = self._score(self.model_wrapped, menus.values())
        if self._reuses_rollout:
            self._from_rollout |= found
        weights = {key: self._policy(menu, found).exp().tolist() for key, menu in menus.items()}
        attempts = []
        for request in requests:
            key = request.prompt, request.choices
            (choice,) = rng_for(self.args.seed, request.key).choices(range(len(request.choices)), weights[key])
            context, continuation = menus[key][choice * self._method.layout.forms]
            # TRL takes a completion without an end token for a truncated one.
            pair = context, (*continuation, self.eos_token_ids[0])
            self._drawn[pair] = menus[key], choice
            attempts.append(Attempt(*pair, Reply(request.choices[choice]), choice))
        return attempts

    def _write(self, requests: Sequence[Request]) -> list[Attempt]:
        prompts = {prompt: self._encoder.encode(prompt).ids for prompt in {request.prompt for request in requests}}
        self._check_length(max(map(len, prompts.values())) + self.max_completion_length)
        torch.manual_seed(seed_for(self.args.seed, requests[0].key))
        # One generation for each row: vLLM's server would otherwise keep only the first prompt of a group.
        completions, logprobs, _ = self._generate_single_turn([list(prompts[r.prompt]) for r in requests], None, {}, 1)
        attempts = []
        for number, request in enumerate(requests):
            ids = tuple(completions[number][: request.max_tokens])
            stopped = ids[-1] in self.eos_token_ids
            reply = Reply(self._encoder.decode(ids[:-1] if stopped else ids), "ok" if stopped else "truncated")
            attempts.append(
                Attempt(prompts[request.prompt], ids, reply, None, logprobs and logprobs[number][: len(ids)])
            )
        return attempts

    def _check_length(self, length: int) -> None:
        if self.use_vllm and self.vllm_mode == "colocate" and length > (self.args.vllm_max_model_length or length):
            raise KairosError(
                f"A prompt and its reply may need {length:,} tokens, and vLLM would cut them short. "
                f"Use --set trl.vllm_max_model_length={length} or more."
            )
        require_context(self.model.config, length)

    def _get_per_token_logps_and_entropies(
        self, model: Any, input_ids: torch.Tensor, attention_mask: torch.Tensor, logits_to_keep: int, **options: Any
    ) -> tuple[torch.Tensor, torch.Tensor | None, torch.Tensor | None]:
        if not self._method.layout.scored:
            return super()._get_per_token_logps_and_entropies(
                model, input_ids, attention_mask, logits_to_keep, **options
            )
        halves = slice(None, -logits_to_keep), slice(-logits_to_keep, None)
        rows: list[Any] = [
            tuple(tuple(ids[half][present[half]].tolist()) for half in halves)
            for ids, present in zip(input_ids, attention_mask.bool(), strict=True)
        ]
        drawn, size = [self._drawn[row] for row in rows], options.get("batch_size") or len(rows)
        # The reference policy is scored without gradients, and must not take the policy's own figures.
        found = dict(self._from_rollout) if torch.is_grad_enabled() else {}
        for start in range(0, len(rows), size):
            found |= self._score(model, [menu for menu, _ in drawn[start : start + size]], found)
        policies = [(self._policy(menu, found), choice) for menu, choice in drawn]
        logprobs = torch.stack([policy[choice] for policy, choice in policies])
        entropies = torch.stack([-(policy.exp() * policy).sum() for policy, _ in policies])
        rest = 0, logits_to_keep - 1
        return pad(logprobs[:, None], rest), pad(entropies[:, None], rest), None

    def _score(self, model: Any, menus: Iterable[Menu], known: Collection[Pair] = ()) -> dict[Pair, torch.Tensor]:
        pairs = [pair for menu in menus for pair in menu]
        # Among several processes, each must make every pass.
        if self.args.world_size == 1 and all(pair in known for pair in pairs):
            return {}
        with self.accelerator.autocast():
            return token_logprobs(model, self.model.config, pairs, row_by_row=self._row_by_row)

    def _policy(self, menu: Menu, found: dict[Pair, torch.Tensor]) -> torch.Tensor:
        return (option_scores(menu, found, self._method.layout.forms) / self.temperature).log_softmax(0)


def _reward_named(name: str) -> Callable[..., list[float | None]]:
    def reward(earned: list[dict[str, float]], **_: Any) -> list[float | None]:
        """None on the rows of a stage that does not earn this reward."""
        return [each.get(name) for each in earned]

    reward.__name__ = name
    return reward
