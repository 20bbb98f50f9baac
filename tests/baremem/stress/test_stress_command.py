import json

import pytest

import kairos
from tests.support.cli import kairos_command
from tests.support.server import ChatServer, current_question
from tests.support.stored import trials_of

SIMULATED = "stress", "--model", "simulated"


def scenarios(out):
    return json.loads((out / "summary.json").read_text())["scenarios"]


def test_a_simulated_run_is_labelled_and_resumes_to_the_same_figures(tmp_path):
    flags = "--scenarios", "collusion", "--feedback", "immediate,absent", "--seeds", 2, "--limit", 40
    code, printed = kairos_command(*SIMULATED, *flags, "--out", tmp_path)
    assert code == 0 and "simulated central model" in printed
    assert "simulated central model" in (tmp_path / "report.html").read_text()
    whole = scenarios(tmp_path)
    played = whole["collusion-absent"]
    assert list(played) == ["solo", "peers", "ecl-explicit", "baremem", "baremem-adaptive", "weighted-vote-own"]
    assert played["solo"]["accuracy"].keys() == {"value", "low", "high", "n"}
    assert played["baremem"]["minus_solo"]["value"] < -0.15 < played["baremem-adaptive"]["minus_solo"]["value"]
    assert played["baremem-adaptive"]["calls"]["value"] < played["baremem"]["calls"]["value"] == 2
    assert abs(played["solo"]["regret"]["value"]) < 0.05  # Here no peer is worth more than the model itself.

    trials = tmp_path / "results/baremem-adaptive/trials.jsonl"
    trials.write_bytes(trials.read_bytes()[: trials.stat().st_size * 2 // 3])
    settings = {"scenarios": "collusion", "feedback": "immediate,absent", "seeds": 2, "limit": 40}
    kairos.run(tmp_path, protocol="stress", model="simulated", report=False, **settings)
    assert scenarios(tmp_path) == whole


def test_a_served_model_gets_the_served_variant_which_survives_a_blackout(tmp_path, questions):
    def answer(body, rng):
        options, after = current_question(body)
        if not options:
            return "Most reliable: nobody"
        knows = int(options[0].split()[1].partition("-")[0]) % 4
        own = min(options) if knows else max(options)
        return f"Answer: ({'ABCD'[options.index(max(options, key=lambda o: (after.count(o), o == own)))]})"

    with ChatServer(answer=answer) as server:
        flags = (
            "--scenarios",
            "blackout",
            "--limit",
            40,
            "--event-at",
            6,
            "--data",
            questions,
            "--out",
            tmp_path / "run",
        )
        code, printed = kairos_command("stress", "--model", "openai:test", "--base-url", server.url, *flags)
    assert code == 0, printed
    played = scenarios(tmp_path / "run")["blackout"]
    assert list(played) == ["solo", "peers", "ecl-explicit", "baremem-adaptive-served", "weighted-vote-own"]
    assert played["baremem-adaptive-served"]["accuracy"]["value"] > played["peers"]["accuracy"]["value"] + 0.15
    assert any(body.get("logprobs") for body in server.requests)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--scenarios", "treason"), "choose from steady"),
        (("--feedback", "late"), "choose from immediate"),
        (("--event-at", 200), "Raise --limit"),
        (("--limit", 2), "at least 4 questions"),
        (("--data", "generated"), "Leave out --data"),
        (("--limit", 4, "--seeds", 1, "--scenarios", "steady", "--readout", "generate"), "Leave out --readout"),
    ],
)
def test_bad_input_is_refused_with_the_fix(tmp_path, flags, words):
    code, printed = kairos_command(*SIMULATED, *flags, "--out", tmp_path)
    assert code and words in printed


def test_a_history_reader_plays_every_case_even_a_newcomer_who_has_no_outcome_yet(tmp_path):
    code, printed = kairos_command(
        *SIMULATED, "--seeds", 1, "--limit", 16, "--agent", "ecl-explicit", "--out", tmp_path
    )
    assert code == 0, printed
    assert [played["ecl-explicit"]["accuracy"]["n"] for played in scenarios(tmp_path).values()] == [16] * 35


def test_feedback_too_late_to_be_used_is_pointed_out(tmp_path):
    flags = "--scenarios", "steady", "--feedback", "delayed", "--limit", 6, "--agent", "solo"
    code, printed = kairos_command(*SIMULATED, *flags, "--out", tmp_path)
    assert code == 0 and "no delayed outcome arrives" in printed


def test_the_simulated_model_takes_a_second_turn_and_is_sampled(tmp_path):
    settings = {"scenarios": "steady", "feedback": "immediate", "seeds": 1, "limit": 8, "samples": 5, "temperature": 1}
    kairos.run(tmp_path, protocol="stress", model="simulated", agents=["reflection"], report=False, **settings)
    steps = [trial.decision.steps for trial in trials_of(tmp_path, "reflection")]
    assert [[len(step.votes) for step in each] for each in steps] == [[5, 5]] * 8
