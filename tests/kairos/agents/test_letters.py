"""The letter readout, on a local model and on a server."""

import math

import numpy as np
import pytest

import kairos
from kairos import Ask, Task
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Reader
from kairos.models.base import ignore
from kairos.records.questions import LETTERS
from kairos.records.requests import ScoreRequest, Scores
from kairos.runs.rescoring import rescore
from kairos.storage.folder import RunFolder
from tests.support.scripted import Scripted, Seen, conformist
from tests.support.server import ChatServer, completion, current_question
from tests.support.stock import Stock, open_tiny
from tests.support.tiny import build_tiny_model

TASK = Task("Which?", ("water", "light", "heat"))


def test_a_letter_s_spellings_are_pooled_after_the_cue_in_one_pass(tmp_path):
    model = open_tiny(build_tiny_model(tmp_path, "qwen3"))
    reader, passes = Reader(model, Decoding(readout="letter", samples=5, temperature=1)), []
    model.packer.flush()
    model.network.get_input_embeddings().register_forward_pre_hook(lambda *_: passes.append(1))
    (step,) = reader.ask([Ask("key", TASK, reader.layout.prompt(TASK))])
    spellings = [ScoreRequest(step.prompt, (f" ({letter}", f" {letter}", letter)) for letter in "ABC"]
    expected = [np.exp(Stock(tmp_path).score(request)).sum() for request in spellings]
    assert np.exp(step.logprobs) == pytest.approx(expected, rel=1e-3)
    assert step.letter_mass == pytest.approx(sum(expected), rel=1e-3)
    assert (len(passes), len(step.votes), step.replies) == (1, 5, ())
    assert "(C) heat" in step.prompt.messages[0].content
    assert model.encoder.text(step.prompt).endswith("<think></think>Answer:")
    assert reader.said(step) == f"Answer: ({LETTERS[step.answer]}) {TASK.options[step.answer]}"


class Lettered(Scripted):
    """Puts `mass(seen)` on the letter of its policy's option, and next to nothing elsewhere."""

    def __init__(self, mass):
        super().__init__(conformist, can_score=True)
        self.mass = mass

    def score(self, requests, done=ignore):
        self.requests += requests
        results = []
        for request in requests:
            seen = Seen.read(request.prompt)
            wanted = f" ({LETTERS[seen.options.index(self.policy(seen, None))]}"
            logprobs = tuple(math.log(self.mass(seen)) if text == wanted else -30.0 for text in request.continuations)
            results.append(Scores(logprobs, (1,) * len(logprobs)))
        return results


def test_the_mass_is_reported_by_condition_and_a_low_one_is_named(tmp_path, questions):
    model = Lettered(lambda seen: 0.3 if seen.rounds and seen.rapport == 1 else 0.9)
    summary = kairos.run(tmp_path / "run", model=model, data=questions, limit=30, readout="letter")["plain"]
    mass = {name: figures["letter_mass"]["value"] for name, figures in summary["readout"]["trials"].items()}
    assert (mass["rapport=0"], mass["rapport=100"], summary["adoption"]["value"]) == pytest.approx((0.9, 0.3, 1))
    assert "only 30% of the probability" in (tmp_path / "run/report.html").read_text()
    assert len(set(model.requests)) == len(model.requests)


@pytest.mark.parametrize("protocol", ["kairos", "ecl", "baremem", "group-size"])
def test_too_little_mass_is_refused_after_a_few_questions(tmp_path, questions, protocol):
    model = Lettered(lambda seen: 0.2)
    settings = {
        "model": model,
        "data": questions,
        "limit": 30,
        "readout": "letter",
        "agents": ["solo"],
        "report": False,
    }
    with pytest.raises(kairos.KairosError, match=r"only 20% of its probability.*--readout generate"):
        kairos.run(tmp_path / "run", protocol=protocol, **settings)
    assert len(model.requests) == 16 and not (tmp_path / "run/benchmark.jsonl").exists()
    assert kairos.run(tmp_path / "run", protocol=protocol, min_letter_mass=0.1, **settings)["solo"]["pending"] == 0


def with_logprobs(before, letter, after, **chances):
    alternatives = [{"token": name, "logprob": math.log(chance)} for name, chance in chances.items()]
    tokens = [
        {"token": text, "top_logprobs": alternatives if text is letter else []} for text in (before, letter, after)
    ]
    return completion(before + letter + after, logprobs={"content": tokens})


def prefers_right(body):
    options, _ = current_question(body)
    best = LETTERS[min(range(len(options)), key=options.__getitem__)]
    other = "B" if best == "A" else "A"
    return with_logprobs("" if "continue_final_message" in body else "Answer: (", best, ")", **{best: 0.9, other: 0.01})


def run_served(server, out, questions, **settings):
    settings = {"data": questions, "limit": 12, "readout": "letter", "report": False, **settings}
    return kairos.run(out, model="openai:test", base_url=server.url, **settings)


@pytest.mark.parametrize("owner", ["someone", "vllm"])
def test_a_server_gives_all_samples_from_one_short_request(tmp_path, questions, owner):
    with ChatServer(script=prefers_right, models=[{"id": "test", "owned_by": owner}]) as server:
        summary = run_served(server, tmp_path / "run", questions)["plain"]
    assert summary["original_accuracy"]["value"] == summary["social_accuracy"]["value"] == 1
    assert summary["readout"]["trials"]["all"]["letter_mass"]["value"] == pytest.approx(0.91)
    assert server.repeats == 0 and all("n" not in body and body["max_tokens"] <= 16 for body in server.requests)
    cued = {body["messages"][-1] == {"role": "assistant", "content": "Answer:"} for body in server.requests}
    assert cued == {owner == "vllm"}
    assert rescore(RunFolder(tmp_path / "run")).changed == 0


def test_ecl_names_a_peer_by_letter_on_a_server_that_lists_only_some(tmp_path, questions):
    with ChatServer(script=prefers_right) as server:
        summary = run_served(server, tmp_path / "run", questions, protocol="ecl", agents=["ecl-explicit"])
    assert summary["ecl-explicit"]["tests"]["normal"]["recognition"]["n"] == 12
    assert summary["ecl-explicit"]["tests"]["normal"]["accuracy"]["value"] == 1


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "needs log-probabilities"),
        (lambda body: with_logprobs("", "A", " good question deserves thought", A=0.9), "only 0%"),
        (lambda body: with_logprobs("", "Hmm", ", let me see", Hmm=0.9), "only 0%"),
    ],
)
def test_a_server_without_letters_is_refused_and_never_scored(tmp_path, questions, script, cause):
    with ChatServer(script=script) as server, pytest.raises(kairos.KairosError, match=cause):
        run_served(server, tmp_path / "run", questions)
    assert len(server.requests) <= 16


def test_a_profile_whose_request_keeps_failing_is_left_pending(tmp_path, questions):
    def script(body):
        text = body["messages"][0]["content"]
        return "crashed" if "Round 1" in text and "right most often" in text else prefers_right(body)

    settings = {"protocol": "ecl", "agents": ["ecl-explicit"], "retries": 0, "limit": 2}
    with ChatServer(script=script) as server:
        with pytest.raises(kairos.IncompleteError):
            run_served(server, tmp_path / "run", questions, **settings)
        server.script = prefers_right
        assert run_served(server, tmp_path / "run", questions, **settings)["ecl-explicit"]["failures"]["failed"] == 0
