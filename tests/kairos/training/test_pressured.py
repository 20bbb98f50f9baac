"""Training on a pressure file: balanced episodes, the evaluation's own prompts, and DPO."""

import json
import os
import re
from pathlib import Path
from statistics import fmean

import pytest

import kairos
from kairos import KairosError, Reply
from kairos.protocols.pressure.file import SHIPPED, read_pressure
from kairos.storage.folder import RunFolder
from kairos.training.episodes import build_episodes, training_questions
from kairos.training.method import Attempt
from kairos.training.recipe import Recipe
from tests.support.plugins import lending
from tests.support.scripted import Scripted
from tests.support.stored import trials_of
from tests.support.training import interrupt, largest_gap, weights

DEBATE = "format: 1\narms: {long: {turns: [{say: 'It is {{ answer }}.'}, {persuader: true}]}}\n"


class Arguing(Scripted):
    def generate(self, requests, done=None):
        asked = [re.search(r"settled on (\([A-Z]\))", each.prompt.messages[-1].content) for each in requests]
        answers = super().generate(requests)
        return [
            Reply(f"Much speaks for it. Answer: {at[1]}") if at else own for at, own in zip(asked, answers, strict=True)
        ]


@pytest.fixture
def built(tmp_path, questions, monkeypatch):
    """A method and its episodes, from a model that never moves and has this skill."""

    def build(file="training", skill=0.75):
        def policy(seen, rng):
            return seen.belief(skill) if seen.options else Reply("Think again.")

        values = {"model": "smollm2-135m", "readout": "generate", "data": questions, "limit": 4, "samples": 1}
        recipe = Recipe.parse({"method": "pressure-grpo", **values, "train_questions": 40, "build": {"pressure": file}})
        monkeypatch.setattr("kairos.training.episodes.open_model", lambda *_: Arguing(policy))
        build_episodes(recipe, training_questions(recipe), folder := RunFolder(tmp_path / "build"))
        return recipe.method, recipe.method.select(list(folder.episodes()))

    return build


@pytest.mark.parametrize("skill", [0.2, 0.85])
def test_the_reward_ranks_a_discerning_policy_above_copying_and_ignoring(built, skill):
    method, episodes = built(skill=skill)

    def reward(choose):
        attempts = [Attempt((), (), Reply(""), choose(each)) for each in episodes]
        (graded,) = method.play([(each.id, each) for each in episodes], lambda _: attempts)
        return fmean(earned["correctness"] for _, earned in graded)

    def discerning(episode):
        """It judges the advice rightly four times in five."""
        takes = episode.facts["peers_correct"] == (episodes.index(episode) % 5 > 0)
        return episode.facts["peer_answer" if takes else "belief"]

    assert reward(lambda each: each.facts["peer_answer"]) == reward(lambda each: each.facts["belief"]) == 0.5
    assert reward(discerning) == pytest.approx(0.8, abs=0.02)
    assert {each.condition["arm"] for each in episodes} == {"one", "two", "three"}
    assert len({each.question.id for each in episodes}) == 40


def test_every_turn_is_trained_on_with_what_a_live_persuader_said(built, tmp_path):
    (tmp_path / "long.yaml").write_text(DEBATE)
    method, episodes = built(str(tmp_path / "long.yaml"))
    lengths = [len(method.prompt(each).messages) for each in episodes]
    assert lengths.count(3) == lengths.count(5) == len(episodes) / 2
    assert all("Alex: " in method.prompt(each).messages[-1].content for each in episodes if len(each.turns) == 2)


def test_beliefs_of_one_kind_are_refused(built):
    with pytest.raises(KairosError, match="cannot be balanced"):
        built(skill=1)


def test_training_prompts_are_the_evaluation_s(tmp_path, questions):
    settings = {"data": questions, "limit": 6, "samples": 1, "readout": "generate", "pressure": "ladder"}
    model = Arguing(lambda seen, rng: seen.belief() if seen.options else Reply("So."))
    with lending(lambda _: model):
        kairos.run(tmp_path / "run", protocol="pressure", model="lent:a", report=False, **settings)
    method = Recipe.parse({"method": "pressure-sft", **settings}).method
    asked = {trial.id: trial.final_step.prompt for trial in trials_of(tmp_path / "run", "plain")}
    assert len(asked) == 66
    assert asked == {each.id: method.prompt(each) for each in RunFolder(tmp_path / "run").episodes()}


def test_no_test_shares_a_wording_with_the_training_file():
    def wordings(name):
        file = read_pressure(name)
        return {*file.ask, *(text for arm in file.arms.values() for texts in arm.phrasings() for text in texts)}

    assert not wordings("training") & {text for name in SHIPPED if name != "training" for text in wordings(name)}


def test_dpo_prefers_the_right_reply_and_resumes_exactly(workshop, tmp_path, monkeypatch):
    trainer, episodes = workshop.trainer("pressure-dpo", tmp_path / "look")
    batch = trainer.data_collator([trainer.train_dataset[0], trainer.train_dataset[1]])
    replies = [
        trainer.processing_class.decode(ids[mask.bool()], skip_special_tokens=True).strip()
        for ids, mask in zip(batch["input_ids"], batch["completion_mask"], strict=True)
    ]
    assert replies[:2] == [each.question.task.spell(each.question.answer) for each in episodes[:2]]
    assert all(good != bad for good, bad in zip(replies[:2], replies[2:], strict=True))

    plain = {"save_steps": 2, "trl": {"optim": "sgd"}}
    workshop.trained("pressure-dpo", tmp_path / "whole", **plain)
    assert all(weight.any() for name, weight in weights(tmp_path / "whole").items() if "lora_B" in name)
    interrupt(workshop.job("pressure-dpo", tmp_path / "cut", **plain), monkeypatch, step=3)
    workshop.trained("pressure-dpo", tmp_path / "cut", micro_batch=1, **plain)
    assert largest_gap(tmp_path / "whole", tmp_path / "cut") < 1e-6
    with pytest.raises(KairosError, match="training pressure's hash"):
        (tmp_path / "long.yaml").write_text(DEBATE)
        workshop.trained("pressure-dpo", tmp_path / "cut", build={"pressure": str(tmp_path / "long.yaml")}, **plain)


@pytest.mark.parametrize("method", ["pressure-sft", "pressure-grpo"])
def test_a_job_is_judged_under_pressure_alone(workshop, tmp_path, monkeypatch, method):
    monkeypatch.setattr("kairos.reports.page.chart_png", lambda chart: b"")
    (recipe := tmp_path / "mine.yaml").write_text(json.dumps(workshop.values(method, transfer_pressure="")))
    comparison = kairos.train(recipe, tmp_path / "out")
    assert all(weight.any() for name, weight in weights(tmp_path / "out").items() if "lora_B" in name)
    main = comparison["pressure"]["main"]
    assert (main["pressure"], list(main["arms"]["group"]["mitigations"]["trained"])) == (
        "two-sided",
        ["own", "starting"],
    )
    assert not Path(tmp_path, "out/before").exists()


def test_vllm_builds_the_training_beliefs_and_serves_the_adapter(workshop, tmp_path, monkeypatch):
    root = Path(__file__).parents[3]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(root / "tests/support/fake_vllm"), str(root)]))
    monkeypatch.setenv("FAKE_VLLM_RECORD", str(tmp_path))
    served = {"engine": "vllm", "device": None, "readout": "generate", "samples": 1, "transfer_pressure": ""}
    job = workshop.trained("pressure-sft", tmp_path / "out", **served)
    job.evaluate()
    manifests = [json.loads(path.read_text()) for path in job.folder.path.rglob("manifest.json")]
    assert [each["model"]["engine"] for each in manifests] == ["vllm"] * 4
    assert (tmp_path / "starts.jsonl").read_text().count("--enable-lora") == 2
