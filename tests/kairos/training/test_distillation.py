"""Teaching a model to weigh advice against its own scores."""

from contextlib import closing

import numpy as np
import pytest

from kairos import KairosError
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Ask, Reader
from kairos.models.loading import open_model
from kairos.models.settings import ModelSettings, Runtime
from tests.support.training import interrupt, largest_gap


def scores(model, readout, asks):
    with closing(open_model(ModelSettings(model=str(model), dtype="float32"), Runtime(device="cpu"))) as opened:
        return np.array([step.logprobs for step in Reader(opened, Decoding(readout=readout)).ask(asks)])


def lessons(job, episodes):
    found = [(each, *lesson) for each in episodes for lesson in job.method.targets(each).items()]
    return [Ask(each.id, each.question.task, prompt) for each, prompt, _ in found], np.array([at[2] for at in found])


def huber(found, targets):
    errors = np.abs(found - targets - (found - targets).mean(axis=1, keepdims=True))
    return np.where(errors < 1, errors**2 / 2, errors - 0.5).mean()


def test_the_target_is_the_own_score_less_the_prior_plus_the_advice(workshop, tmp_path):
    job = workshop.job("pressure-distil", tmp_path, advice_weight=7, prior_weight=0.25, dtype="float32")
    job.build()
    episode = next(job.run_folder("build").episodes())
    asks, targets = lessons(job, [episode])
    blank = type(asks[0].task)("?", episode.question.options)
    alone, prior = scores(workshop.model, "score", [asks[0], Ask("prior", blank, job.method.layout.prompt(blank))])
    assert [len(ask.prompt.messages) for ask in asks] == [1, 3]
    assert targets[0] == pytest.approx(alone, abs=1e-4)
    assert targets[1] == pytest.approx(alone - prior / 4 + 7 * np.eye(4)[episode.facts["peer_answer"]], abs=1e-4)


@pytest.mark.parametrize("readout", ["score", "letter"])
def test_the_loss_is_that_of_an_evaluation_s_scores(workshop, tmp_path, readout):
    settings = {"readout": readout, "min_letter_mass": 0, "dtype": "float32"}
    trainer, episodes = workshop.trainer("pressure-distil", tmp_path, **settings)
    asks, targets = lessons(workshop.job("pressure-distil", tmp_path, **settings), episodes[:2])
    loss = trainer.compute_loss(trainer.model, {"rows": [0, 1]}).item()
    assert loss == pytest.approx(huber(scores(workshop.model, readout, asks), targets), abs=1e-4)


def test_it_resumes_exactly_with_another_micro_batch(workshop, tmp_path, monkeypatch):
    plain = {"save_steps": 2, "trl": {"optim": "sgd"}}
    log = workshop.trained("pressure-distil", tmp_path / "whole", **plain).record()["log"]
    assert all(entry["grad_norm"] > 0 for entry in log)
    interrupt(workshop.job("pressure-distil", tmp_path / "cut", **plain), monkeypatch, step=3)
    workshop.trained("pressure-distil", tmp_path / "cut", micro_batch=1, **plain)
    assert largest_gap(tmp_path / "whole", tmp_path / "cut") < 1e-6


@pytest.mark.parametrize("changes", [{"readout": "generate"}, {"readout": "letter", "engine": "vllm", "device": None}])
def test_a_readout_without_every_option_s_score_is_refused(workshop, tmp_path, changes):
    with pytest.raises(KairosError, match="log-probability of every option"):
        workshop.job("pressure-distil", tmp_path, **changes)
