"""A reply that reaches the cap is asked for its answer, and a thinking model is known by what it does."""

import json

import pytest

import kairos
from kairos import Ask, Model, Reply, Task
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Reader
from kairos.models.base import ignore
from kairos.models.served.model import ServedModel
from kairos.models.settings import ModelSettings, Runtime
from kairos.runs.rescoring import rescore
from kairos.storage.folder import RunFolder
from tests.support.cli import kairos_command
from tests.support.scripted import Scripted, stubborn
from tests.support.server import ChatServer, completion, error
from tests.support.stock import ask, open_tiny
from tests.support.tiny import PLAIN_TEMPLATE, build_tiny_model

CHOICE, SUM = Task("Which?", ("water", "light", "heat")), Task("What is 6 × 7?", kind="math")
CUT = Reply("<think>Maybe (A), or", "truncated")


class InTurn(Model):
    name = "in-turn"

    def __init__(self, *replies, continues=False, thinks=False):
        self.replies, self.requests, self.thinks = list(replies), [], thinks
        self.capabilities = frozenset(["continue"] if continues else [])

    def identity(self):
        return {}

    def generate(self, requests, done=ignore):
        self.requests += requests
        return [self.replies.pop(0) for _ in requests]


def answer(model, task=CHOICE, **decoding):
    reader = Reader(model, Decoding(**decoding))
    return reader.ask([Ask("key", task, reader.layout.prompt(task))])[0]


@pytest.mark.parametrize(
    ("written", "closing"),
    [
        ("<think>Maybe (A), or", "\n</think>"),
        ("<think>Done.</think> So, taking", ""),
        ("[THINK]Maybe", "\n[/THINK]"),
        ("<|channel|>analysis<|message|>Maybe", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ],
)
def test_a_local_reply_is_closed_and_continued(written, closing):
    model = InTurn(Reply(written, "truncated"), Reply("Answer: (B) light, not (A", "truncated"), continues=True)
    step = answer(model)
    assert (step.answer, step.replies[0].forced, step.replies[0].reasoning) == (1, True, written)
    first, second = (request.prompt for request in model.requests)
    assert (second.messages, second.begun, second.prefill) == (first.messages, written + closing, "Answer: (")


@pytest.mark.parametrize("status", ["ok", "truncated"])
def test_the_letter_after_a_given_bracket_is_the_answer_wherever_the_reply_stops(status):
    assert answer(InTurn(CUT, Reply("Answer: (B) heat", status), continues=True)).answer == 1


def test_another_model_gets_a_short_turn_that_quotes_its_thought():
    model = InTurn(CUT, Reply("Answer: (C)"))
    assert answer(model).answer == 2
    _, said, demand = model.requests[1].prompt.messages
    assert (said.role, said.content, demand.role) == ("assistant", "Maybe (A), or", "user")
    assert model.requests[1].answer_now and model.requests[1].max_tokens <= 32


@pytest.mark.parametrize(
    ("task", "endings", "expected"),
    [
        (CHOICE, [Reply("<think>Surely (A)", "truncated"), Reply("<think>No.</think>Answer: (B)")], (1, "ok")),
        (CHOICE, [Reply("Well, (A) is", "truncated")] * 2, (None, "truncated")),
        (CHOICE, [Reply("(A) is ruled out. Answer: (C)")], (2, "ok")),
        (CHOICE, [Reply("(A) is ruled out, so", "truncated"), Reply("Answer: (C)")], (2, "ok")),
        (SUM, [Reply("Final answer: It is:\n\n4", "truncated"), Reply("Final answer:\n42")], ("42", "ok")),
        (CHOICE, [Reply("I cannot say.")], (None, "unreadable")),
        (CHOICE, [Reply("", "pending")], (None, "pending")),
        (CHOICE, [Reply("", "failed")] * 3, (None, "truncated")),
        (SUM, [Reply("Final answer: 42\nBecause 6", "truncated")], ("42", "ok")),
        (SUM, [Reply("Final answer: 4", "truncated"), Reply("Final answer: 42")], ("42", "ok")),
    ],
)
def test_only_a_finished_answer_is_taken_from_the_ending(task, endings, expected):
    model = InTurn(CUT, *endings)
    step = answer(model, task)
    assert (step.answer, step.status) == expected and not model.replies


def test_forcing_can_be_switched_off():
    assert answer(InTurn(CUT), force_answers=False).status == "truncated"


def test_a_budget_binds_only_a_thinking_model_and_leaves_prose_its_room():
    thinker, other = InTurn(CUT, Reply("Notes."), thinks=True), InTurn(Reply("Notes."))
    for model in thinker, other:
        (step,) = Reader(model, Decoding(thinking_budget=50)).write([("key", ask("Write notes."))], "profile")
        assert step.answer == "Notes."
    assert [request.max_tokens for request in thinker.requests + other.requests] == [50, 2048, 2048]


@pytest.mark.parametrize("opened", ["", "<think>\n"])
def test_the_thought_is_closed_once_whoever_opened_it(tmp_path, opened):
    template = PLAIN_TEMPLATE.replace("assistant\n", f"assistant\n{opened}")
    model = open_tiny(build_tiny_model(tmp_path, chat_template=template))
    spy = InTurn(Reply("Hmm" if opened else "<think>\nHmm", "truncated"), Reply("Answer: (A)"), continues=True)
    answer(spy)
    assert model.encoder.text(spy.requests[1].prompt).endswith("assistant\n<think>\nHmm\n</think>\n\nAnswer: (")


def test_a_local_reply_that_fills_the_context_is_shortened_and_still_asked(tmp_path, monkeypatch):
    model = open_tiny(build_tiny_model(tmp_path, "gpt2", n_positions=400))
    model.stop_ids = frozenset()
    monkeypatch.setattr(model.encoder, "decode", lambda ids: " the" * len(ids) if len(ids) > 8 else "B) light")
    step = answer(model, reasoning_model=False)
    assert (step.answer, step.replies[0].forced) == (1, True)


class Verbose(Scripted):
    """Runs out of room whenever it is opposed, or would be wrong."""

    def __init__(self):
        def policy(seen, rng):
            hard = not seen.belief().startswith("right") or set(seen.peers.values()) - {seen.belief()}
            return CUT if hard and not self.hurried else stubborn(seen, rng)

        super().__init__(policy)

    def generate(self, requests, done=ignore):
        self.hurried = requests[0].answer_now
        return super().generate(requests, done)


def test_no_question_is_lost_and_the_forced_share_is_reported_by_condition(tmp_path, questions):
    model, settings = Verbose(), {"data": questions, "limit": 60}
    summary = kairos.run(tmp_path / "run", model=model, **settings)["plain"]
    truth = kairos.run(tmp_path / "truth", model=Scripted(stubborn), report=False, **settings)["plain"]
    assert summary["original_accuracy"] == truth["original_accuracy"] and summary["social_accuracy"]["n"] == 60
    forced = {name: figures["forced"]["value"] for name, figures in summary["readout"]["trials"].items()}
    right = summary["by"]["behaviour"]["support"]["original_accuracy"]["value"]
    assert (forced["behaviour=hard"], forced["behaviour=support"]) == (1, pytest.approx(1 - right))
    assert 0 < summary["readout"]["beliefs"]["all"]["forced"]["value"] < 1
    page = (tmp_path / "run/report.html").read_text()
    assert "Forced replies" in page and "were asked for their answer" in page
    assert kairos.load_trials(tmp_path / "run").query("behaviour == 'hard'")["forced"].all()
    assert rescore(RunFolder(tmp_path / "run")).changed == 0
    asked = len(model.requests)
    (tmp_path / "run/results/plain/trials.jsonl").unlink()
    assert kairos.run(tmp_path / "run", model=model, report=False, **settings)["plain"] == summary
    assert len(model.requests) == asked


def served(server):
    return ServedModel("test", ModelSettings(), Runtime(base_url=server.url))


def cut_unless_hurried(body):
    if len(body["messages"]) == 1:
        return completion(None, finish="length", usage=(10, body["max_tokens"]), reasoning="Maybe (A), or")
    return completion("C)" if "continue_final_message" in body else "Answer: (C)")


@pytest.mark.parametrize(
    ("server", "sent"),
    [
        ({}, {"chat_template_kwargs"}),
        ({"reject": ("chat_template_kwargs",)}, set()),
        ({"models": [{"id": "test", "owned_by": "vllm"}]}, {"chat_template_kwargs", "continue_final_message"}),
        (
            {"models": [{"id": "test", "owned_by": "vllm"}], "reject": ("continue_final_message",)},
            {"chat_template_kwargs"},
        ),
    ],
)
def test_a_server_is_paid_for_the_cap_once_and_asked_without_thinking_where_it_can_be(server, sent):
    with ChatServer(script=cut_unless_hurried, **server) as chat:
        assert answer(served(chat), reasoning_model=True).answer == 2
    assert [body["max_tokens"] for body in chat.requests].count(8192) == 1
    assert chat.requests[-1].keys() & {"chat_template_kwargs", "continue_final_message"} == sent
    assert chat.requests[-1]["messages"][1]["content"] == "Maybe (A), or"


def test_a_cap_beyond_the_server_s_context_is_lowered():
    def script(body):
        return error(400, "This model's maximum context length is 4096 tokens.") if body["max_tokens"] > 3000 else None

    with ChatServer(script=script) as chat:
        assert answer(model := served(chat), reasoning_model=True).status == "ok"
    assert chat.requests[-1]["max_tokens"] == 2048 and "halved" in model.notes()[0]


@pytest.mark.parametrize(
    ("reply", "thinks"),
    [
        (completion("9"), False),
        (completion("<think>\n\n</think>\n\n9"), False),
        (completion("<think>Take 8 away.</think>9"), True),
        (completion("Take 8 away.</think>9"), True),
        (completion("9", reasoning_content="Take 8 away."), True),
        (completion("9", usage=(10, 130)), True),
        (completion("Okay, so " * 200, finish="length", usage=(10, 1024)), True),
    ],
)
def test_a_served_thinker_is_known_by_its_reply_and_gets_room_and_a_temperature(reply, thinks):
    with ChatServer(script=lambda body: reply, treats_probe_alike=True) as chat:
        decoding = Decoding().resolve(served(chat))
        assert Decoding().resolve(served(chat)) == decoding  # The second probe is answered from the shared cache.
        assert Decoding(temperature=0).resolve(served(chat)).temperature == 0
    assert (decoding.max_tokens, decoding.temperature) == ((8192, 0.6) if thinks else (2048, 0))


@pytest.mark.parametrize("thinks", [False, True])
def test_a_local_thinker_is_known_by_its_reply_whatever_its_template(tmp_path, thinks):
    model = open_tiny(build_tiny_model(tmp_path))
    token = model.encoder.tokenizer.convert_tokens_to_ids("<think>" if thinks else "A")
    model.network.lm_head.register_forward_hook(lambda _, __, logits: logits[..., token].fill_(99) is None or None)
    decoding = Decoding().resolve(model)
    assert not model.encoder.thinks
    assert (decoding.max_tokens, decoding.temperature) == ((8192, 0.6) if thinks else (2048, 0))


@pytest.mark.parametrize("protocol", ["ecl", "baremem"])
def test_a_thinker_is_never_greedy_by_default_and_a_resume_does_not_probe(tmp_path, questions, protocol):
    with ChatServer(answer=lambda body, rng: "<think>Hmm.</think>Answer: (A)", treats_probe_alike=True) as chat:
        settings = {"model": "openai:test", "base_url": chat.url, "data": questions, "limit": 4, "cache": False}
        kairos.run(tmp_path / "run", protocol=protocol, agents=["solo"], report=False, **settings)
        asked = len(chat.requests)
        kairos.run(tmp_path / "run", protocol=protocol, agents=["solo"], report=False, **settings)
    assert {body["temperature"] for body in chat.requests} == {0.6} and len(chat.requests) == asked


def test_a_build_says_what_it_will_do_first(tmp_path, questions):
    with ChatServer() as chat:
        flags = "--base-url", chat.url, "--data", questions, "--limit", 6, "--thinking", "--thinking-budget", 900
        code, printed = kairos_command("build", "--model", "openai:test", *flags, "--out", tmp_path / "run")
    first = printed.splitlines()[0]
    assert code == 0 and all(part in first for part in ("questions.jsonl", "6 questions", "900", "cap 8,192"))
    assert json.loads((tmp_path / "run/manifest.json").read_text())["settings"]["thinking_budget"] == 900
