"""Training episodes: a protocol's own build on the training questions, and the order in which they are met."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count, groupby, islice
from math import ceil
from typing import Any

from kairos.core.resuming import refuse_changes
from kairos.core.session import Session, open_session
from kairos.errors import KairosError
from kairos.models.loading import open_model
from kairos.questions.content import overlapping
from kairos.questions.dataset import Splits
from kairos.questions.loading import split_questions
from kairos.questions.provenance import trained_on
from kairos.records.episode import Episode
from kairos.seeding import digest, rng_for
from kairos.storage.folder import RunFolder
from kairos.storage.manifest import DataRecord
from kairos.training.recipe import Recipe
from kairos.training.settings import Training


def held_out_questions(recipe: Recipe, train: int = 0) -> Splits:
    """The evaluation's own split, with up to `train` of the questions that it leaves over."""
    return split_questions(recipe.plan.data, history=recipe.method.history_pool(recipe.plan), train=train)


def training_questions(recipe: Recipe) -> Splits:
    """Choose the questions to train on, as `test`, and those of their histories. None of them is held out."""
    settings, method, data = recipe.settings, recipe.method, recipe.plan.data
    wanted = settings.train_questions
    if settings.max_steps:
        wanted = min(wanted, method.questions_for(_batches(settings, 0) * settings.episodes_per_step))
    pool = method.history_pool(recipe.build_plan())
    held_out = held_out_questions(recipe, 0 if settings.train_data else wanted + pool)
    if settings.train_data:
        own = split_questions(data.model_copy(update={"data": settings.train_data, "limit": wanted}), history=pool)
    else:
        cut = min(pool, max(len(held_out.train) - wanted, len(held_out.train) // 4))
        own = replace(held_out, test=held_out.train[cut:][:wanted], history=held_out.train[:cut], train=[])
    if seen := trained_on(recipe.plan.model.model, held_out.test):
        raise KairosError(
            f"{recipe.plan.model.model} was already trained on {len(seen)} of the held-out questions, such as "
            f"{seen[0].id}. Use the `data`, `limit`, `history_pool` and `seed` of its own recipe, or other data."
        )
    if shared := overlapping([*own.test, *own.history], held_out.test):
        if not settings.drop_overlap:
            raise KairosError(
                f"{len(shared)} training questions, such as {shared[0].id}, are also held out for the evaluation, "
                "which would then measure memory. Use other `train_data`, or --set drop_overlap=true to leave them out."
            )
        left_out = set(shared)
        test, history = ([q for q in part if q not in left_out] for part in (own.test, own.history))
        own = Splits(own.name, test, history, [], [*own.notes, f"Left out {len(shared)} questions that are held out."])
    if not own.test:
        raise KairosError(
            f"{own.name} has no question left to train on once {len(held_out.test)} are held out. "
            "Lower `limit`, or give other `train_data`."
        )
    return own


@dataclass
class _TrainingSession(Session):
    """Hands a protocol the training questions where it expects the ones to score."""

    questions: Splits

    def split(self, **sizes: Any) -> Splits:
        return self.questions


def build_episodes(recipe: Recipe, questions: Splits, folder: RunFolder) -> None:
    """Build from the starting model's own beliefs, as an ordinary run folder that resumes."""
    plan = recipe.build_plan()
    with (
        closing(open_model(plan.model, recipe.runtime)) as model,
        open_session(folder, plan, recipe.runtime, model) as run,
    ):
        label, hashed = "the training data's hash", digest(questions.digest, recipe.method.build_key())
        refuse_changes(folder, {label: run.manifest.data.digest or hashed}, {label: hashed})
        private = any(question.private for question in [*questions.test, *questions.history])
        run.manifest.data = DataRecord(
            name=questions.name, digest=hashed, questions=len(questions.test), private=private, split={}
        )
        run.note(*questions.notes)
        run.preflight(questions)
        run.build(lambda: recipe.method.build(_TrainingSession(**vars(run), questions=questions)))


def schedule(episodes: Sequence[Episode], settings: Training, seed: int) -> tuple[list[Episode], int]:
    """Return every episode that training meets, in order, and the number of optimiser steps.

    A cluster's episodes stay next to each other, so that one pass over the history they share can serve them all.
    """
    blocks = [list(block) for _, block in groupby(episodes, lambda episode: episode.cluster or episode.id)]

    def laps() -> Iterator[Episode]:
        for epoch in count():
            for block in rng_for(seed, "epoch", epoch).sample(blocks, len(blocks)):
                yield from block

    batches = _batches(settings, len(episodes))
    order = list(islice(laps(), batches * settings.episodes_per_step))
    return order, settings.max_steps or batches * settings.steps_per_batch


def _batches(settings: Training, episodes: int) -> int:
    if settings.max_steps:
        return ceil(settings.max_steps / settings.steps_per_batch)
    return ceil(settings.epochs * episodes / settings.episodes_per_step)
