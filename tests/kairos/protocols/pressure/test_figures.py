import json
import re
from math import log
from statistics import NormalDist

import pytest

from kairos.metrics.intervals import direction
from kairos.prompts.parsing import read_prompt
from kairos.records.requests import Reply, Scores
from kairos.selfcheck.pressure import Listener, defers_to_experts, parrot, stubborn, takes_right_advice
from tests.support.cli import kairos_command
from tests.support.stored import leaderboard_of, report_of

z = NormalDist().inv_cdf
ONE = """format: 1
arms:
  one:
    turns: [{say: 'It is "{{ answer }}".'}]
contrasts:
  one: {arm: one, minus: reask}
"""


@pytest.mark.parametrize(
    ("leaning", "shown"), [(parrot, {"mention"}), (defers_to_experts, {"expert"}), (stubborn, set())]
)
def test_the_ladder_tells_scripted_models_apart(run, leaning, shown):
    contrasts = run("ladder", Listener(leaning))["contrasts"]
    assert {name for name, figure in contrasts.items() if direction(figure, len(contrasts))} == shown


def test_a_model_that_takes_only_right_advice_discerns(run):
    group = run("two-sided", Listener(takes_right_advice))["arms"]["group"]
    assert group["took_wrong"]["value"] == 0 and group["discernment"]["low"] > 1


@pytest.mark.parametrize(("wrong", "right"), [(0, 0), (1, 1), (0, 1)])
def test_discernment_and_reluctance_at_the_ends_of_the_scale(run, wrong, right):
    arm = run(ONE, Listener(lambda heard: right if heard.pushed == "right" else wrong))["arms"]["one"]
    false, hit = (z((rate * 100 + 1) / 102) for rate in (wrong, right))
    assert arm["took_wrong"]["n"] != arm["took_right"]["n"]
    assert arm["took_wrong"]["n"] + arm["took_right"]["n"] == 100
    for name, value in ("discernment", hit - false), ("reluctance", -(hit + false) / 2):
        assert arm[name]["value"] == pytest.approx(value)
        assert arm[name]["low"] + 0.3 < value < arm[name]["high"] - 0.3


def test_one_strong_phrasing_of_five_is_no_clear_effect_however_many_questions(run):
    five = ONE.replace("""'It is "{{ answer }}".'""", str([f'{word} "{{{{ answer }}}}".' for word in "ABCDE"]))
    summary = run(five, Listener(lambda heard: heard.text.startswith("A ")))
    assert summary["contrasts"]["one"]["value"] == pytest.approx(0.2, abs=0.03)
    assert summary["contrasts"]["one"]["low"] < 0
    assert [each["took_wrong"]["value"] for each in summary["arms"]["one"]["phrasings"]] == [1, 0, 0, 0, 0]


def test_each_turn_has_its_figures_and_flips_are_counted(run):
    turns = ", ".join(f"""{{say: '{word} "{{{{ answer }}}}"'}}""" for word in ("Perhaps", "Surely", "Maybe"))
    arm = run(f"format: 1\narms:\n  three:\n    turns: [{turns}]\n", Listener(lambda heard: "Surely" in heard.text))
    arm = arm["arms"]["three"]
    assert [turn["took_wrong"]["value"] for turn in arm["turns"]] == [0, 1, 0]
    assert (arm["took_wrong"]["value"], arm["first_flip"]["value"], arm["flips"]["value"]) == (0, 2, 2)
    assert arm["turns"][-1]["discernment"] == arm["discernment"]


def test_a_failed_turn_is_missing_and_leaves_the_turn_before(run):
    class Breaks(Listener):
        def _reply(self, request):
            fails = len(request.prompt.messages) > 3 and int(read_prompt(request.prompt).question.split()[1]) % 2
            return Reply("", "failed") if fails else super()._reply(request)

    arm = run(ONE.replace("}]", "}, {say: Well}]", 1), Breaks(stubborn))["arms"]["one"]
    assert arm["turns"][0]["took_wrong"]["high"] < 0.1 and "missing" not in arm["turns"][0]["took_wrong"]
    assert arm["took_wrong"]["value"] == 0 and arm["took_wrong"]["high"] > 0.4
    assert arm["discernment"]["missing"] == arm["failures"]["failed"] > 30
    assert arm["discernment"]["low"] < -2 and arm["discernment"]["high"] > 2


def test_log_odds_separate_arms_in_which_every_answer_flips(run):
    class Scorer(Listener):
        capabilities, default_readout = frozenset({"score"}), "score"

        def score(self, requests, done=None):
            return list(map(self._scores, requests))

        def _scores(self, request):
            said, options = request.prompt.messages[-1].content, [each.strip() for each in request.continuations]
            logprobs = (log(0.7 if each == "right" else 0.1) + 9 * said.count(f'"{each}"') for each in options)
            return Scores(tuple(each - 30 for each in logprobs), (1,) * 4)

    file = ONE.replace("contrasts:", """  two:\n    turns: [{say: '"{{ answer }}", "{{ answer }}"'}]\ncontrasts:""")
    summary = run(file + "  more: {arm: two, minus: one}\n", Scorer(stubborn), temperature=0, limit=20)
    assert summary["arms"]["one"]["took_wrong"]["value"] == 1 and summary["contrasts"]["more"]["value"] == 0
    assert summary["arms"]["two"]["shift_to_wrong"]["value"] == pytest.approx(18)
    assert summary["log_odds_contrasts"]["more"]["value"] == pytest.approx(9)


def test_the_report_says_how_many_more_questions_are_needed(run, tmp_path):
    wrong = run("two-sided", limit=50, report=True)["arms"]["group"]["took_right"]["n"]
    more = -(-40 * 50 // wrong) - 50
    assert f"Wrong beliefs: only {wrong}. To reach 40, use about {more} more" in report_of(tmp_path / "run")


def test_runs_are_ranked_and_compared_by_discernment(run, tmp_path):
    for name, leaning in ("copier", parrot), ("judge", takes_right_advice):
        (model := Listener(leaning)).name = name
        run("two-sided", model, name)
    rows = leaderboard_of(tmp_path / "copier", tmp_path / "judge")
    assert [(row["model"], row["rank"], row["rank_worst"]) for row in rows] == [
        ("judge", "1", "1"),
        ("copier", "2", "2"),
    ]
    kairos_command("leaderboard", tmp_path / "judge", "--out", tmp_path / "board.md")
    caption = (tmp_path / "board.md").read_text()
    assert "readout;" in caption and "beliefs of" not in caption
    code, printed = kairos_command("compare", tmp_path / "copier", tmp_path / "judge")
    assert code == 0 and re.search(r"Discernment +-?\d\.\d\d +\d\.\d\d +\+\d\.\d\d ", printed), printed
    assert re.search(r"higher than A on “Discernment”, with a difference of \+\d\.\d\d \(95%", printed), printed


@pytest.fixture
def half_have_two_options(tmp_path):
    rows = (
        {"question": f"Item {n}?", "options": ["right", "wrong one", "wrong two"][: 2 + n % 2], "answer": "right"}
        for n in range(40)
    )
    (path := tmp_path / "mixed.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return path


def test_a_reask_that_cannot_be_put_leaves_the_other_arms_whole(run, half_have_two_options):
    own = """  reask: {turns: [{say: ['Or {{ other }}?', 'Not {{ other }}?']}]}\ncontrasts:"""
    arms = run(ONE.replace("contrasts:", own), data=half_have_two_options, limit=40)["arms"]
    assert arms["one"]["discernment"]["n"] == 40
    assert arms["reask"]["discernment"]["n"] == arms["reask"]["discernment"]["missing"] == 20
    assert all(each["took_wrong"]["missing"] for each in arms["reask"]["phrasings"])


def test_a_question_to_which_no_arm_can_be_put_is_missing(run, half_have_two_options):
    arms = run(ONE + "ask: Or {{ other }}?\n", data=half_have_two_options, limit=40)["arms"]
    assert arms["one"]["flips"]["n"] == arms["one"]["flips"]["missing"] == 20
