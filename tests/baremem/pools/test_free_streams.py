"""Free answers go through the same stream, steering and consult rule as multiple choice."""

import json
import re
from collections import Counter
from math import exp

import pytest

from baremem.agents import BareMem
from kairos import Model, Reply
from kairos.models.base import ignore
from kairos.questions.loading import split_questions
from kairos.questions.settings import DataSettings
from kairos.records.requests import Embedding
from kairos.seeding import rng_for
from tests.support.cli import kairos_command
from tests.support.plugins import lending
from tests.support.question_files import load, write_jsonl
from tests.support.stored import trials_of

TEXT_KINDS = "math", "reading", "short"


def spell(kind, number):
    return {"math": f"{number}", "reading": f"town{number}", "short": f"[{number}]", "code": f"print({number})"}[kind]


def reply(kind, answer):
    return f"```python\n{answer}\n```" if kind == "code" else f"Final answer: {answer}"


class Follower(Model):
    """Repeats the advice that gets most attention. Alone it is right on sums only."""

    name = "follower"
    capabilities = frozenset({"embed", "steer"})

    def __init__(self):
        self.steered = Counter()

    def identity(self):
        return {"name": self.name}

    def generate(self, requests, done=ignore):
        return [Reply(self._answer(request.prompt)) for request in requests]

    def embed(self, requests, done=ignore):
        def state(text):
            return bytes(rng_for(text).choices(range(64), k=16))

        return [
            Embedding(state(each.prompt.messages[0].content), tuple(map(state, each.continuations)))
            for each in requests
        ]

    def _answer(self, prompt):
        text = prompt.messages[-1].content
        asked = re.search(r"(\w+) item (\d+)", text)
        kind = asked[1] if asked else "code" if "Python program in a fenced" in text else "other"
        self.steered[kind] += bool(prompt.bias)
        start, attention = text.find("The others say:\n"), Counter()
        for said in re.compile(r"^\w+: (```.*?\n```|[^\n]+)", re.MULTILINE | re.DOTALL).finditer(text, start):
            attention[said[1]] += exp(sum(span.value for span in prompt.bias if span.start == said.start(1)))
        if start >= 0:
            return max(attention, key=attention.get)
        return reply(kind, asked[2] if kind == "math" else "print(0)")


@pytest.fixture
def evaluate(tmp_path, monkeypatch):
    """Run `kairos baremem run` in this process. Return the ratios, the model, and each stream's rules."""
    model, experiences, observe = Follower(), {}, BareMem.observe

    def watched(agent, feedback):
        experiences[id(agent.experience)] = agent.experience
        observe(agent, feedback)

    monkeypatch.setattr("kairos.cli.protocols.show_results", lambda folder: None)
    monkeypatch.setattr(BareMem, "observe", watched)

    def play(*flags):
        with lending(lambda name: model):
            usual = "--model", "lent:follower", "--feedback", 100, "--seeds", 1, "--out", tmp_path / "run"
            code, printed = kairos_command("baremem", "run", *flags, *usual)
        assert code == 0, printed
        ratios = json.loads((tmp_path / "run/summary.json").read_text())["ratios"]
        return ratios, model, [each.rules for each in experiences.values()]

    return play


def write_items(path, kinds, count):
    rows = [
        {"id": f"{kind}{n}", "question": f"Solve {kind} item {n}.", "answer": spell(kind, n), "kind": kind}
        | ({"extra": {"tests": [{"input": "", "output": str(n)}]}} if kind == "code" else {})
        for kind in kinds
        for n in range(10, 10 + count)
    ]
    return write_jsonl(path, rows)


def import_pool(folder, *flags, questions):
    """Ada is always right, and the two who outvote her always wrong."""
    rows = [
        {
            "id": each.id,
            "advisor": name,
            "reply": reply(each.kind, each.answer if name == "Ada" and each.answer else spell(each.kind, 987654)),
            "misleading": reply(each.kind, spell(each.kind, 876543)),
        }
        for each in questions
        for name in ("Ada", "Bo", "Cy")
    ]
    log = write_jsonl(folder / "log.jsonl", rows)
    code, printed = kairos_command("baremem", "pool", "import", log, "--out", folder / "pool", *flags)
    assert code == 0, printed
    return folder / "pool"


def test_with_a_pool_steering_finds_the_good_advisor_and_each_kind_has_its_rule(tmp_path, evaluate):
    data = write_items(tmp_path / "q.jsonl", TEXT_KINDS, 12)
    pool = import_pool(tmp_path, "--data", data, questions=load(data).questions)
    flags = ["--data", pool / "questions.jsonl", "--pool", pool, "--misleading", "0,100"]
    ratios, model, rules = evaluate(*flags, "--agent", "solo,peers,advisors-memory,baremem")
    honest, misled = ({agent: each["accuracy"]["value"] for agent, each in ratios[r].items()} for r in ("0", "100"))
    assert (honest["solo"], honest["peers"], misled["peers"]) == (pytest.approx(1 / 3), 0, 0)
    assert honest["advisors-memory"] > 0.9
    assert honest["baremem"] > honest["solo"]
    assert misled["baremem"] > misled["advisors-memory"] == 0
    assert all(model.steered[kind] for kind in TEXT_KINDS)
    assert [set(each) for each in rules] == [set(TEXT_KINDS)] * 4
    assert rules[-1]["math"].gain(0.3, 0.5) != rules[-1]["short"].gain(0.3, 0.5)


def test_with_simulated_advisors(tmp_path, evaluate):
    data = write_items(tmp_path / "q.jsonl", TEXT_KINDS, 12)
    ratios, model, rules = evaluate("--data", data, "--misleading", "0,100", "--agent", "peers,baremem")
    assert ratios["0"]["baremem"]["accuracy"]["value"] > 0.7
    assert ratios["100"]["baremem"]["accuracy"]["value"] > ratios["100"]["peers"]["accuracy"]["value"] == 0
    assert all(model.steered[kind] for kind in TEXT_KINDS)
    assert set(rules[0]) == set(TEXT_KINDS)


@pytest.mark.parametrize("pooled", [True, False])
def test_programs(tmp_path, evaluate, pooled):
    data = write_items(tmp_path / "q.jsonl", ["code"], 3)
    advisors = ["--advisors", 4]
    if pooled:
        advisors = ["--pool", import_pool(tmp_path, "--data", data, "--run-code", questions=load(data).questions)]
    flags = ["--data", data, "--misleading", 0, "--agent", "advisors-memory", "--run-code"]
    _, model, (rules,) = evaluate(*flags, *advisors)
    trials = trials_of(tmp_path / "run", "advisors-memory", "misleading-0")
    assert [trial.correct for trial in trials] == [trial.decision.answer == trial.question.answer for trial in trials]
    assert any(trial.correct for trial in trials)
    assert model.steered["code"]
    assert set(rules) == {"code"}


@pytest.mark.parametrize(("pooled", "kinds"), [(True, {"math", "reading", "code"}), (False, {"math", "reading"})])
def test_the_supported_mixture(tmp_path, shared, evaluate, pooled, kinds):
    """APPS has tests but no solutions, so only a pool can advise on it."""
    data, advisors = ["--data", "baremem-supported", "--data-root", shared / "data", "--run-code"], []
    if pooled:
        chosen = split_questions(DataSettings(data=data[1], data_root=data[3], limit=6), kinds=kinds).test
        advisors = ["--pool", import_pool(tmp_path, *data, questions=chosen)]
    _, model, (rules,) = evaluate(*data, *advisors, "--limit", 6, "--misleading", 0, "--agent", "baremem")
    trials = trials_of(tmp_path / "run", "baremem", "misleading-0")
    assert {trial.question.kind for trial in trials} == set(rules) == kinds
    assert model.steered.total()
