import json
import re
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from baremem import Consultant, consultant
from baremem.array_files import _checksum
from kairos import KairosError
from tests.support.advised import Listener
from tests.support.scripted import Scripted, stubborn
from tests.support.tiny import build_tiny_model


def ask(agent, item, **more):
    right, wrong = f"right {item}", f"wrong {item}-1"
    advice = {"ada": right, "bob": wrong, "cy": wrong, **more}
    return agent.answer(f"What is item {item}?", advice, options=[right, wrong])


def teach(agent, items):
    results = []
    for item in items:
        results.append(ask(agent, item))
        agent.feedback(results[-1], f"right {item}")
    return results


def test_the_example_in_the_docs_runs_on_a_real_network(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "baremem.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(example.replace('"smollm2-135m"', f"{str(build_tiny_model(tmp_path / 'tiny'))!r}, readout='score'"), names)
    later = names["agent"].answer("Which is a metal?", {"ada": "iron", "bob": "wood"}, options=["iron", "wood"])
    assert later.reliabilities["ada"] > 0.5 > later.reliabilities["bob"]
    assert later.answer in ("iron", "wood")
    with pytest.raises(KairosError, match="another model"):
        Consultant.load("memory.safetensors", build_tiny_model(tmp_path / "other", seed=1))


def test_a_distrusted_last_advisor_may_say_nothing(tmp_path):
    agent = Consultant(build_tiny_model(tmp_path / "tiny"), readout="score", shadow=1)
    agent.feedback(agent.answer("Which?", {"ada": "iron", "bob": "wood"}, options=["iron", "wood"]), "iron")
    for silence in "", " \n":
        assert agent.answer("Which?", {"ada": "iron", "bob": silence}, options=["iron", "wood"]).status == "ok"


def test_numpy_values_and_no_options_are_taken(tmp_path):
    agent = Consultant(Listener(skill=1), seed=np.int64(3))
    result = agent.answer("What is item 0?", {"ada": "right 0"}, options=np.array(["right 0", "wrong 0-1"]))
    agent.feedback(result, lambda answer: np.bool_(answer == "right 0"))
    agent.save(tmp_path / "memory")
    later = Consultant.load(tmp_path / "memory", Listener()).answer("What is item 1?", {"ada": "yes"}, options=None)
    assert later.reliabilities["ada"] > 0.6


def test_it_learns_whom_to_follow_and_a_newcomer_starts_near_one_half():
    agent = Consultant(Listener(skill=0))
    assert teach(agent, range(12))[0].answer == "wrong 0-1"
    result = ask(agent, 50, dee="The answer is (A).")
    assert (result.answer, result.consulted) == ("right 50", True)
    assert result.reliabilities["ada"] > 0.7 > 0.3 > max(result.reliabilities["bob"], result.own_reliability)
    assert result.reliabilities["dee"] == pytest.approx(0.5, abs=0.03)


def test_free_answers_take_the_right_answer_or_a_judge_in_any_order():
    agent = Consultant(Listener())
    advice = [{"ada": f"Final answer: right {item}", "bob": "Final answer: no", "cy": ""} for item in range(3)]
    first, second = (agent.answer(f"What is item {item}?", advice[item]) for item in range(2))
    agent.feedback(second.id, lambda answer: answer.endswith("right 1"))
    agent.feedback(first, "Right 0")
    ada, bob, silent = agent.answer("What is item 2?", advice[2]).reliabilities.values()
    assert ada > 0.6 > 0.4 > bob == silent


@pytest.mark.parametrize("settings", [{"warmup": 4}, {"warmup": 9}, {"projection": "random"}, {"projection": "none"}])
def test_a_loaded_memory_goes_on_exactly_as_the_saved_one(tmp_path, settings):
    agent = Consultant(Listener(), gamma=2, seed=3, **settings)
    teach(agent, range(5))
    waiting = ask(agent, 70)
    agent.save(tmp_path / "memory")
    loaded = Consultant.load(tmp_path / "memory", Listener())
    for each in agent, loaded:
        each.feedback(waiting.id, "right 70")
    assert teach(loaded, range(5, 15)) == teach(agent, range(5, 15))


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    agent, path = Consultant(Listener()), tmp_path / "memory"
    agent.save(path)
    before = path.read_bytes()
    teach(agent, range(2))
    monkeypatch.setattr("os.fsync", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        agent.save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (before, [path])


def flip_a_bit(path, at):
    content = bytearray(path.read_bytes())
    content[at] ^= 1
    path.write_bytes(content)


def edit_header(path, change, checksum=True):
    with safe_open(path, "numpy") as file:
        described = json.loads(file.metadata()["baremem"])
    change(described)
    header, arrays = json.dumps(described), {name: array.copy() for name, array in load_file(path).items()}
    save_file(arrays, path, {"baremem": header} | ({"sha256": _checksum(header, arrays)} if checksum else {}))


@pytest.mark.parametrize(
    ("spoil", "given", "message"),
    [
        (lambda path: None, {"model": Listener(revision=2)}, "another model"),
        (lambda path: None, {"dims": 3}, "dims=16"),
        (lambda path: path.unlink(), {}, "no saved BaRe-Mem memory"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), {}, "damaged"),
        (lambda path: edit_header(path, lambda saved: saved.pop("rules")), {}, "damaged"),
        (lambda path: edit_header(path, lambda saved: None, checksum=False), {}, "damaged"),
        (lambda path: flip_a_bit(path, -8), {}, "damaged"),
        (lambda path: flip_a_bit(path, path.read_bytes().index(b"3.0")), {}, "damaged"),
        (lambda path: edit_header(path, lambda saved: saved["facts"].pop("answered")), {}, "not saved by a Consultant"),
        (lambda path: edit_header(path, lambda saved: saved["facts"]["settings"].pop("dims")), {}, "damaged"),
        (lambda path: edit_header(path, lambda saved: saved.update(format=2)), {}, "format 2"),
        (
            lambda path: edit_header(path, lambda saved: saved["facts"]["settings"].update(trust_remote_code=True)),
            {},
            "never has",
        ),
    ],
)
def test_the_wrong_file_or_model_is_refused(tmp_path, spoil, given, message):
    Consultant(Listener()).save(path := tmp_path / "memory")
    spoil(path)
    with pytest.raises(KairosError, match=message):
        Consultant.load(path, **{"model": Listener()} | given)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda agent: Consultant(Scripted(stubborn)), "needs hidden states"),
        (lambda agent: Consultant(Listener(), gama=2), "Did you mean 'gamma'"),
        (lambda agent: Consultant(Listener(), shadow=2), "'shadow' cannot be 2"),
        (lambda agent: agent.answer(" ", {}), "not empty"),
        (lambda agent: agent.answer("item 1", ["yes"]), "Give the advice as"),
        (lambda agent: agent.answer("item 1", {}, options="ab"), "list of 2 to 26"),
        (lambda agent: agent.answer("item 1", {}, kind="maths"), "Did you mean 'math'"),
        (lambda agent: agent.feedback("1", "neither"), "not one of that question's options"),
        (lambda agent: agent.feedback("1", True), "right answer's text"),
        (lambda agent: agent.answer("item 1", {}, options={"A": "yes", "B": "no"}), "list of 2 to 26"),
        (lambda agent: agent.answer("item 1", {"ada": "cut \ud83d"}), "half a character"),
        (lambda agent: Consultant(Listener(), seed="one"), "whole number"),
        (lambda agent: agent.save(Path(__file__).parent), "is a folder"),
        (lambda agent: agent.feedback("1", lambda answer: None), "True or False, not None"),
        (lambda agent: agent.feedback("1", lambda answer: "no"), "True or False, not 'no'"),
        (lambda agent: agent.feedback(1, "right 0"), "which is text"),
        (lambda agent: agent.feedback(ask(Consultant(Listener()), 7), lambda answer: False), "another question"),
        (lambda agent: agent.feedback("2", "right 0"), "awaits feedback"),
    ],
)
def test_bad_input_is_explained_and_loses_nothing(call, message):
    agent = Consultant(Listener())
    waiting = ask(agent, 0)
    with pytest.raises(KairosError, match=message):
        call(agent)
    agent.feedback(waiting, "right 0")
    assert ask(agent, 1).reliabilities["ada"] > 0.6


def test_feedback_counts_once_and_only_the_latest_answers_wait_for_it(monkeypatch):
    monkeypatch.setattr(consultant, "MOST_AWAITING", 2)
    agent = Consultant(Listener())
    oldest, kept, _ = (ask(agent, item) for item in range(3))
    agent.feedback(kept, "right 1")
    for result in oldest, kept:
        with pytest.raises(KairosError, match="awaits feedback"):
            agent.feedback(result, "right 1")
