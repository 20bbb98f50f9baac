"""Each stage sees only its own part, earns only its own rewards, and learns."""

import re
from statistics import fmean
from types import SimpleNamespace

import pytest

from ecl.stages import CurrentRound, Profile, answer_prompt, peers_in, profile_prompt
from ecl.training.agents import Naming, naming_prompt
from ecl.training.rewards import profile_format, read_profile, recognition
from kairos import Model, Reply
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Reader
from kairos.answers.thinking import THINK_TAGS
from kairos.training.method import Attempt
from kairos.training.report import write_training_report
from tests.support.training import first_batch, rows_of, scripted_replies

GROUP = 4
PEERS = "Anna", "Ben", "Clara"


def stages_of(rows, stages=2):
    """Return each episode's groups."""
    groups = [rows[start : start + GROUP] for start in range(0, len(rows), GROUP)]
    return [groups[start : start + stages] for start in range(0, len(groups), stages)]


def reply_by_row(prompt, number):
    """Name each peer in turn, and give each letter in turn."""
    if "Question:" in prompt:
        return f"Answer: ({'ABCD'[number % 4]})"
    names = re.search(r"again: (\w+), (\w+)\.", prompt).groups()
    return f"<think>secret</think>Note {number}.\nMost reliable: {names[number % 2]}"


@pytest.mark.parametrize("readout", ["score", "generate"])
def test_neither_stage_sees_what_it_must_not(workshop, tmp_path, monkeypatch, readout):
    scripted_replies(monkeypatch, reply_by_row)
    trainer, episodes = workshop.trainer("ecl", tmp_path, readout=readout, rounds=3, history_pool=6)
    batch, encoder, layout = first_batch(trainer), trainer._encoder, trainer._method.layout
    prompts, replies = (stages_of(rows_of(batch, part)) for part in ("prompt", "completion"))
    assert len(prompts) == 2
    for episode, (first, second), (profiles, _) in zip(episodes, prompts, replies, strict=False):
        assert set(first) == {encoder.encode(profile_prompt(layout, episode.history, explicit=True)).ids}
        assert episode.question.text not in encoder.decode(first[0])
        for ids, reply in zip(second, profiles, strict=True):
            said, peers = encoder.decode(reply[:-1]).split("</think>")[-1].strip(), peers_in(episode.history)
            profile = Profile.chosen(said, peers) if layout.scored else Profile(said, peers)
            current = CurrentRound(episode.question.task, episode.advice)
            assert ids == encoder.encode(answer_prompt(layout, current, profile)).ids
            hidden = ["secret", "Verified", *(past.task.text for past in episode.history)]
            assert not any(text in encoder.decode(ids) for text in hidden)


@pytest.mark.parametrize("variant", ["explicit", "implicit"])
def test_each_stage_has_its_own_normalised_reward(workshop, tmp_path, monkeypatch, variant):
    scripted_replies(monkeypatch, reply_by_row)
    trainer, episodes = workshop.trainer("ecl", tmp_path, readout="generate", variant=variant)
    for episode, (first, second) in zip(episodes, stages_of(first_batch(trainer)["advantages"].tolist()), strict=False):
        right = [row == episode.question.answer for row in range(GROUP)]
        recognised = [peers_in(episode.history)[row % 2] == episode.facts["best"] for row in range(GROUP)]
        assert [sum(first), sum(second)] == pytest.approx([0, 0], abs=1e-5)
        assert [advantage > 0 for advantage in second] == right
        assert [advantage > 0 for advantage in first] == (recognised if variant == "explicit" else right)


def test_a_profile_that_is_cut_off_earns_nothing_and_is_not_passed_on(workshop, tmp_path, monkeypatch):
    scripted_replies(monkeypatch, reply_by_row)
    trainer, _ = workshop.trainer("ecl", tmp_path, readout="generate", variant="implicit", profile_tokens=9)
    batch = first_batch(trainer)
    assert not any("Your notes" in trainer._encoder.decode(ids) for ids in rows_of(batch, "prompt"))
    assert not any(trainer._logs["rewards"]["profile_outcome"][row] for row in range(GROUP))


def test_stage_two_can_read_the_best_profile_and_its_own_belief(workshop, tmp_path):
    trainer, episodes = workshop.trainer("ecl", tmp_path, answer_from="best", own_belief=True, rollout_temperature=99)
    batch, decode = first_batch(trainer), trainer._encoder.decode
    prompts, replies = (stages_of(rows_of(batch, part), 3) for part in ("prompt", "completion"))
    for episode, (_, second, alone), (named, _, beliefs) in zip(episodes, prompts, replies, strict=False):
        names = [decode(ids[:-1]).strip() for ids in named]
        shown = episode.facts["best"] if episode.facts["best"] in names else names[0]
        assert all(f"Most reliable: {shown}" in decode(ids) for ids in second)
        assert not any(advice.peer in decode(alone[0]) for advice in episode.advice)
        for ids, belief in zip(second, beliefs, strict=True):
            assert decode(belief[:-1]).strip() in decode(ids).split("The others say")[0]


def test_vllm_gets_every_prompt_and_its_log_probabilities_reach_the_loss(workshop, tmp_path):
    trainer, _ = workshop.trainer("ecl", tmp_path, readout="generate", max_steps=1)
    tokenizer, calls = trainer.processing_class, []

    def generate(prompts, images, num_generations, profiler):
        calls.append((len(set(map(tuple, prompts))), num_generations))
        texts = [reply_by_row(tokenizer.decode(ids), row) + tokenizer.eos_token for row, ids in enumerate(prompts)]
        completions = tokenizer(texts, add_special_tokens=False)["input_ids"]
        return prompts, completions, [[[-1.0]] * len(ids) for ids in completions], None, None

    trainer.use_vllm, trainer._last_loaded_step = True, -1
    trainer.vllm_generation = SimpleNamespace(generate=generate, sync_weights=lambda: None)
    batch = first_batch(trainer)
    assert calls == [(2, 1), (2 * GROUP, 1)]
    assert (batch["sampling_per_token_logps"] == -batch["completion_mask"]).all()


def test_one_stage_with_recognition_rewards_both_in_one_reply(workshop, tmp_path, monkeypatch):
    def reply(prompt, number):
        names = sorted(set(re.findall(r"^(\w+): .*\"", prompt, re.MULTILINE)))
        return f"Most reliable: {names[number % 2]}\nAnswer: ({'ABCD'[number % 4]})"

    scripted_replies(monkeypatch, reply)
    trainer, episodes = workshop.trainer("ecl", tmp_path, readout="generate", variant="one-stage-recognition")
    batch, layout = first_batch(trainer), trainer._method.layout
    assert rows_of(batch, "prompt")[0] == trainer._encoder.encode(naming_prompt(layout, episodes[0].situation)).ids
    earned = {name: fmean(values) for name, values in trainer._logs["rewards"].items()}
    assert earned == {"correctness": 0.25, "format": 1, "recognition": 0.5}

    class Writer(Model):
        def identity(self):
            return {}

        def generate(self, requests, done=None):
            return [Reply(reply(request.prompt.messages[0].content, 0)) for request in requests]

    (decision,) = Naming(Reader(Writer(), Decoding())).answer([episodes[0].situation])
    assert (decision.answer, decision.details) == (0, {"trusted": min(peers_in(episodes[0].history))})


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_all_wrong_episodes_are_mixed_in(workshop, tmp_path, share):
    job = workshop.job("ecl", tmp_path, all_wrong=share, max_steps=None, histories_per_question=5)
    job.build()
    episodes = job.method.select(list(job.run_folder("build").episodes()))
    misled = [all(advice.answer != each.question.answer for advice in each.advice) for each in episodes]
    assert len({each.history for each in episodes}) == len(episodes) == 80
    assert fmean(misled) == pytest.approx(share, abs=0.15 if 0 < share < 1 else 0)


def test_a_mirror_image_changes_only_who_is_reliable(workshop, tmp_path):
    _, episodes = workshop.trainer("ecl", tmp_path, mirror=True, preset="adversarial", rounds=2)
    assert len(episodes) == 8
    for episode, twin in zip(episodes[::2], episodes[1::2], strict=True):
        assert episode.facts["best"] != twin.facts["best"]
        for one, other in zip([episode, *episode.history], [twin, *twin.history], strict=True):
            assert [said.peer for said in one.advice] == [said.peer for said in other.advice]
            right = one.question.answer if one is episode else one.outcome
            assert [said.peer for said in other.advice if said.answer == right] == [twin.facts["best"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ben did well.\nMost reliable: Ben", 1),
        ("Most reliable: Anna", 0),
        ("", 0),
        ("Anna Ben Clara", 0),
        ("Most reliable: Ben, Anna, Clara", 0),
        ("Most reliable: Anna\nMost reliable: Clara\nMost reliable: Ben", 0),
        ("Most reliable: " * 5, 0),
        ("<think></think>" * 5, 0),
        ("<think>Most reliable: Ben</think>", 0),
        ("A B C D", 0),
    ],
)
def test_only_naming_the_one_best_peer_earns_recognition(text, expected):
    profile = read_profile(Attempt((), (), Reply(text)), PEERS, THINK_TAGS, explicit=True)
    assert recognition(profile, "Ben") == expected
    assert profile_format(profile, explicit=True) == (expected or text == "Most reliable: Anna")


def test_both_stages_rewards_rise_on_a_toy_task(workshop, tmp_path):
    toy = {"train_questions": 4, "episodes_per_step": 4, "max_steps": 25, "num_generations": 16, "lora_rank": 8}
    job = workshop.trained("ecl", tmp_path, **toy, trl={"lr_scheduler_type": "constant"})
    log = job.record()["log"]
    for name in "recognition", "correctness":
        rewards = [entry[f"rewards/{name}/mean"] for entry in log]
        assert fmean(rewards[-3:]) > fmean(rewards[:3]) + 0.2, rewards
    job.evaluate()
    figures = write_training_report(job)["figures"]
    assert figures["tests.normal.recognition"]["after"]["n"] == figures["tests.flip.accuracy"]["before"]["n"] == 4
    assert ">All-Wrong<" in (tmp_path / "report.html").read_text()
