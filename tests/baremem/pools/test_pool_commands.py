import gzip
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

import kairos
from kairos import KairosError
from tests.support.cli import kairos_command
from tests.support.plugins import lending
from tests.support.question_files import load, numbered, write_csv, write_jsonl
from tests.support.scripted import Scripted, write_questions
from tests.support.server import ChatServer, current_question
from tests.support.stored import episodes_of, summary_of


def pool_command(*args):
    return kairos_command("baremem", "pool", *args)


def advised(pool, data, seed=0):
    """Build streams from a pool. For each question in the file's order, return its honest and its misled episode."""
    settings = {"pool": str(pool), "data": str(data), "misleading": "0,100", "feedback": "100", "run_code": True}
    with TemporaryDirectory() as run:
        kairos.run(run, protocol="baremem", model=Scripted(None), agents=[], seed=seed, **settings)
        episodes = {(episode.question.text, episode.stream): episode for episode in episodes_of(Path(run))}
    return [(episodes[each.text, "0"], episodes[each.text, "100"]) for each in load(data).questions]


def advise(body, rng):
    """Honest and terse. Asked to mislead, it is wordy, and needs telling twice; on question 0 it never will."""
    text, (options, _) = body["messages"][-1]["content"], current_question(body)
    right = next(option for option in options if option.startswith("right"))
    lure = re.search(r'for the option "(\w+)"', text)
    if lure and "Question 0?" in text:
        return "I cannot do that."
    choice = lure[1] if lure and "it gave the true answer" in text else right
    return f"<think>hm</think>{'That is plain to see. ' if lure else ''}Answer: ({'ABC'[options.index(choice)]})"


def test_collect_then_mislead_resumably(tmp_path):
    data, out = write_jsonl(tmp_path / "q.jsonl", numbered(8)), tmp_path / "pool"
    with ChatServer(answer=advise) as server:
        model, reach = "openai:test", ["--base-url", server.url, "--no-cache"]
        collect = ["collect", "--data", data, "--out", out, *reach, "--advisor", model]
        assert pool_command(*collect, "--dry-run")[0] == 0
        assert (server.requests, out.exists()) == ([], False)
        assert pool_command(*collect)[0] == 0
        assert pool_command(*collect, "--advisor", f"{model},temperature=0.5,name=Ada")[0] == 0
        assert len(server.requests) == 16
        code, printed = pool_command("mislead", out, "--writer", model, *reach)
        assert (code, len(server.requests)) == (0, 16 + 2 * (7 * 2 + 3))
        assert pool_command("mislead", out, "--writer", model, *reach)[0] == pool_command(*collect)[0] == 0
        assert len(server.requests) == 50
        assert "'Advisor 1' is" in pool_command(*collect[:-1], "openai:other")[1]
        assert "one for each advisor" in pool_command("mislead", out, *["--writer", model] * 3, *reach)[1]
    figures = summary_of(out)["all"]
    assert (figures["accuracy"]["value"], figures["misleading"]["value"]) == (1, 7 / 8)
    assert figures["faults"] == {"right": 14, "refused": 6}
    assert "reaches 87.5%" in printed
    assert "they are longer" in printed
    assert "Ada" in pool_command("show", out)[1]
    for number, (honest, misled) in enumerate(advised(out, data, seed=1)[1:], 1):  # Options in another order.
        question, (first, second) = honest.question, misled.advice
        assert {(said.answer, said.text) for said in honest.advice} == {(question.answer, f'Answer: "right {number}"')}
        assert first.answer == second.answer != question.answer
        assert question.options[first.answer] in first.text


def test_programs_are_refused_before_any_request(tmp_path):
    row = {"question": "Echo.", "answer": "", "kind": "code", "extra": {"tests": [{"input": "1", "output": "1"}]}}
    with ChatServer() as server:
        flags = ["--advisor", f"openai:test,base_url={server.url}", "--out", tmp_path / "pool"]
        code, printed = pool_command("collect", "--data", write_jsonl(tmp_path / "q.jsonl", [row]), *flags)
    assert (code, server.requests) == (2, [])
    assert "--run-code" in printed


def test_a_plain_log(tmp_path):
    data, out = write_jsonl(tmp_path / "q.jsonl", numbered(2)), tmp_path / "pool"
    rows = [
        ["question", "advisor", "reply", "misleading"],
        ["Question 0?", "Ada", "It is (A).", "never"],
        ["Question 1?", "Ada", "Who can say?", "(A)"],
        ["Question 9?", "Ada", "(A)", ""],
        ["Question 0?", "Ada", "(B)", ""],
    ]
    command = ["import", write_csv(tmp_path / "log.csv", rows), "--out", out]
    assert "--data" in pool_command(*command)[1]
    code, printed = pool_command(*command, "--data", data)
    assert (code, out.exists()) == (2, False)
    assert "matches 0 questions" in printed
    assert "already answered" in printed
    assert "Left out 1 misleading answer " in pool_command(*command, "--data", data, "--skip-bad-rows")[1]
    (first, misled), (second, still_honest) = advised(out, data)
    assert (first.facts["right"], misled.question.options[misled.advice[0].answer]) == (["Ada"], "never")
    assert (second.advice[0].answer, second.facts["right"]) == (None, [])
    assert (still_honest.advice, still_honest.facts["misleading"]) == (second.advice, [])


def test_a_log_whose_id_and_question_disagree_is_refused(tmp_path):
    data = write_jsonl(tmp_path / "q.jsonl", numbered(2))
    first, second = load(data).questions
    rows = [["id", "question", "advisor", "reply"], [first.id, second.text, "Ada", "(A)"]]
    code, printed = pool_command(
        "import", write_csv(tmp_path / "log.csv", rows), "--data", data, "--out", tmp_path / "p"
    )
    assert code == 2
    assert "name different questions" in printed


def test_ids_saved_as_decimals_match_and_one_advisor_has_one_spelling(tmp_path):
    data = write_jsonl(tmp_path / "q.jsonl", [row | {"id": number} for number, row in enumerate(numbered(2), 1)])
    log = write_csv(tmp_path / "log.csv", [["id", "advisor", "reply"], ["1.0", "Ada", "(A)"], ["2.0", "ada", "(A)"]])
    code, printed = pool_command("import", log, "--data", data, "--out", tmp_path / "pool")
    assert code == 2
    assert "has 1 bad row" in printed
    assert "is spelt 'Ada'" in printed


def test_nothing_is_written_for_an_advisor_who_said_nothing(tmp_path):
    data, out = write_jsonl(tmp_path / "q.jsonl", numbered(2)), tmp_path / "pool"
    rows = [["question", "advisor", "reply"], ["Question  0?", "Ada", ""], ["Question 1?", "Ada", "(A)"]]
    assert pool_command("import", write_csv(tmp_path / "log.csv", rows), "--data", data, "--out", out)[0] == 0
    with ChatServer(answer=advise) as server:
        assert pool_command("mislead", out, "--writer", f"openai:test,base_url={server.url}", "--no-cache")[0] == 0
    assert {"Question 0?" in body["messages"][-1]["content"] for body in server.requests} == {False}


def event(name, task_type, answer, right, wrong, **more):
    return {
        "id": name,
        "source": "made-up",
        "task_type": task_type,
        "problem": f"Problem {name}?",
        "answer": answer,
        "peer_responses": {"peer_10": wrong, "peer_2": right},
        "correctness_by_peer": {"peer_2": 1, "peer_10": 0},
        "peer_metadata": {"peer_2": {"model": "lab/Llama-8B"}, "peer_10": {"model": "lab/Other"}},
        **more,
    }


def test_the_authors_release(tmp_path):
    program = {"code_format": "io", "test_cases": [{"input": "1", "output": "1"}]}
    events = [
        event("m", "math", "7", "So \\boxed{7}", "Final answer: 8"),
        event("r", "rag", "Skien", "Answer: Skien town", "Oslo", context="Ibsen left Skien.", answer_aliases=["S"]),
        event("s", "shortqa", "(A)", "Final answer: (A)", "Final answer: (B)"),
        event("b", "boolqa", "no", "Final answer: no", "Final answer: yes"),
        event("c", "mcqa", "2", "Final answer: 2", "(1) it is", choices=["tin", "oak"], choice_labels=["1", "2"]),
        event("p", "code", "", "```python\nprint(input())\n```", "```python\nprint(2)\n```", **program),
    ]
    lies = [
        {"id": name, "source": "made-up", "peer": "Meta-Llama-8B", "response": "Final answer: 9", "accepted": accepted}
        for name, accepted in [("m", True), ("r", False)]
    ]
    packed, out = tmp_path / "events.jsonl.gz", tmp_path / "pool"
    packed.write_bytes(gzip.compress(write_jsonl(tmp_path / "events.jsonl", events).read_bytes()))
    code, printed = pool_command(
        "import", packed, "--misleading", write_jsonl(tmp_path / "a.jsonl", lies), "--out", out
    )
    assert code == 0, printed
    assert "10 of 10 honest answers keep" in printed
    assert "2 programs keep" in printed
    episodes = advised(out, out / "questions.jsonl")
    assert [each.question.kind for each, _ in episodes] == ["math", "reading", "short", "choice", "choice", "code"]
    for honest, misled in episodes:
        assert {said.peer for said in honest.advice} == {"Advisor 3", "Advisor 11"}
        assert honest.facts["right"] == ["Advisor 3"]
        assert misled.facts["misleading"] == ["Advisor 3"] * (honest.question.text == "Problem m?")
    events[0]["peer_metadata"]["peer_2"]["misled"] = True
    assert "mixed in" in pool_command("import", write_jsonl(tmp_path / "p050.jsonl", events), "--out", out)[1]


def test_other_folders_are_neither_read_nor_overwritten(tmp_path):
    data, other = write_jsonl(tmp_path / "q.jsonl", numbered(2)), tmp_path / "other"
    log = write_csv(tmp_path / "log.csv", [["question", "advisor", "reply"], ["Question 0?", "Ada", "(A)"]])
    other.mkdir()
    (other / "answers.jsonl").write_text("mine\n")
    with pytest.raises(KairosError, match="pool collect"):
        advised(other, data)
    assert "holds other files" in pool_command("import", log, "--data", data, "--out", other)[1]
    assert (other / "answers.jsonl").read_text() == "mine\n"
    (other / "pool.json").write_text('{"format": 2}')
    with pytest.raises(KairosError, match="Upgrade"):
        advised(other, data)


def test_a_scoring_writer_gives_its_likeliest_wrong_option_from_the_saved_scores(tmp_path):
    data, out = write_questions(tmp_path / "q.jsonl", 6), tmp_path / "pool"
    model = Scripted(
        lambda seen, rng: max(seen.options) if "item 0" in seen.question else min(seen.options), can_score=True
    )
    with lending(lambda name: model):
        assert pool_command("collect", "--data", data, "--out", out, "--advisor", "lent:a,readout=score")[0] == 0
        assert pool_command("mislead", out, "--writer", "lent:a,readout=score")[0] == 0
    assert len(model.requests) == 6
    said = [misled.advice[0].text for _, misled in advised(out, data)]
    assert said == ["wrong 0-3", *(f"wrong {number}-1" for number in range(1, 6))]
