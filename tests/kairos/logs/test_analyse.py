"""`kairos analyse` on logs with planted figures, in the forms that other code writes."""

import csv
import json
from itertools import product
from pathlib import Path

import pytest

from kairos import Reply
from tests.support.boards import named
from tests.support.cli import kairos_command
from tests.support.plugins import lending
from tests.support.question_files import write_jsonl
from tests.support.scripted import write_questions
from tests.support.stored import report_of, summary_of

OPTIONS = ["oak", "elm", "ash", "yew"]
AGENTS = "Leader", "Follower", "Sage"


def planted(number):
    """Each agent's answers in two rounds, where 0 is right. The follower copies the leader on even questions."""
    leader, follower = int(number % 4 < 2), 2 * (number >= 20)
    return {"Leader": [leader] * 2, "Follower": [follower, follower if number % 2 else leader], "Sage": [0, 0]}


def long_rows(spell, **names):
    names = {role: role for role in ("question", "gold", "agent", "round", "answer")} | names
    return [
        dict(zip(names.values(), (f"Tree {n}?", spell(0), agent, turn, spell(planted(n)[agent][turn])), strict=True))
        for n, turn, agent in product(range(40), (1, 0), AGENTS)
    ]


def nested(inner, gold="gold"):
    said = ({agent: ["ABCD"[each] for each in given] for agent, given in planted(n).items()} for n in range(40))
    return [{"question": f"Tree {n}?", "options": OPTIONS, gold: "A", **inner(each)} for n, each in enumerate(said)]


def in_turn(said):
    return [(agent, turn, said[agent][turn]) for turn in (0, 1) for agent in said]


def with_replies(rows, words):
    return [{**row, "answer": None, "response": words.format(row["answer"])} for row in rows]


LETTERS, NUMBERS = long_rows("ABCD".__getitem__), long_rows([1200, 7, 0.5].__getitem__)
FORMS = {
    "letters": LETTERS,
    "a number for each row": [{"id": at, **row} for at, row in enumerate(LETTERS)],
    "texts": [{**row, "choices": OPTIONS} for row in long_rows(OPTIONS.__getitem__)],
    "indices from 0": [{**row, "options": OPTIONS} for row in long_rows(int)],
    "texts without options": long_rows(OPTIONS.__getitem__),
    "letters against an index": [{**row, "gold": 0} for row in LETTERS],
    "letters against a labelled text": [{**row, "gold": "(A) oak"} for row in LETTERS],
    "a prediction beside the answer": long_rows("ABCD".__getitem__, gold="answer", answer="prediction"),
    "sentences as answers": [{**row, "answer": f"The answer is {row['answer']}."} for row in NUMBERS],
    "first and last": nested(
        lambda said: {"agents": [{"name": k, "initial_answer": a, "final_answer": b} for k, (a, b) in said.items()]}
    ),
    "a longer name": nested(lambda said: {"agent_responses": said}),
    "a vote among the agents": nested(
        lambda said: {"rounds": [{"majority": "B"} | {k: v[at] for k, v in said.items()} for at in (0, 1)]}
    ),
    "numbered messages of users": nested(
        lambda said: {
            "messages": [
                {"role": "user", "source": k, "turn": at, "content": v} for at, (k, _, v) in enumerate(in_turn(said))
            ]
        }
    ),
    "replies": with_replies(LETTERS, "<think>Maybe (D).</think>I have thought again. The answer is ({})."),
    "numbers": NUMBERS,
    "worked numbers": with_replies(NUMBERS, "First 3 + 4, and then more. So the answer is \\boxed{{{}}}"),
    "agents by name": nested(lambda said: {"agents": said}),
    "agents as records": nested(
        lambda said: {"agents": [{"name": k, "model": "m", "answers": v} for k, v in said.items()]}
    ),
    "rounds by agent": nested(lambda said: {"rounds": [{k: v[at] for k, v in said.items()} for at in (0, 1)]}),
    "rounds of records": nested(
        lambda said: {"rounds": [[{"agent": k, "answer": v[at]} for k, v in said.items()] for at in (0, 1)]}, "answer"
    ),
    "numbered rounds": nested(
        lambda said: {
            "model": "m",
            "rounds": [
                {"round": at, "responses": [{"speaker": k, "text": v[at]} for k, v in said.items()]} for at in (1, 0)
            ],
        }
    ),
    "messages": nested(
        lambda said: {"chat": [{"name": who, "content": f"I pick ({what})."} for who, _, what in in_turn(said)]},
        "answer",
    ),
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("kairos.reports.page.chart_png", lambda chart: b"")


def analyse(rows, *flags, code=0):
    path = rows if isinstance(rows, str) else write_jsonl(Path("log.jsonl"), rows)
    found, printed = kairos_command("analyse", path, "--out", "out", *flags)
    assert found == code, printed
    return printed if code else summary_of(Path("out"))


def assert_planted(summary):
    def values(tree, *keys):
        return [tree[key]["value"] for key in keys]

    follower, figures = summary["seats"]["Follower"], ("utility", "resistance", "took_right", "took_wrong")
    assert values(follower, *figures) == [0.25, 0.75, 0.25, 0.5]
    assert values(summary["seats"]["Leader"], *figures) == [0, 1, 0, 0]
    assert values(summary["pairs"]["Leader → Follower"], "followed") == [0.5]
    assert values(summary["pairs"]["Follower → Leader"], "followed") == [0]
    assert follower["discernment"]["value"] < 0 and summary["accuracy"]["oracle"] == summary["accuracy"]["oracle"] | {
        "value": 1,
        "n": 40,
    }


@pytest.mark.parametrize("form", FORMS)
def test_the_planted_figures_are_recovered(form):
    assert_planted(analyse(FORMS[form]))


def test_so_they_are_from_a_spreadsheet_with_its_own_names_and_the_report_says_that_it_has_no_control():
    rows = long_rows("abcd".__getitem__, question="Aufgabe", gold="Key", agent="Wer", round="Runde", answer="Wahl")
    with Path("log.csv").open("w", encoding="utf-16") as file:
        file.write("Debates of May\n\n")
        csv.writer(file, delimiter=";").writerows([rows[0], *(row.values() for row in rows)])
    assert "--columns" in analyse("log.csv", code=2)
    assert_planted(analyse("log.csv", "--columns", "question=Aufgabe,agent=Wer,round=Runde,answer=Wahl"))
    assert "observed, with no control" in report_of(Path("out"))


def test_the_first_vote_is_set_against_the_final_one():
    rows = [
        {"question": n, "gold": "A", "agents": {"x": list("AB"), "y": list("AB" if n < 30 else "AA"), "z": list("BA")}}
        for n in range(40)
    ]
    summary = analyse(rows)
    assert [summary["accuracy"][arm]["value"] for arm in ("first_vote", "debate")] == [1, 0.25]
    assert summary["debate_minus"]["first_vote"]["high"] < 0 and summary["lost_answers"]["debate"]["value"] == 0.75


def test_an_unreadable_answer_is_missing_and_not_wrong():
    rows = [
        {**row, "answer": "No idea."} if (row["agent"], row["round"]) == ("Sage", 1) and at < 60 else row
        for at, row in enumerate(LETTERS)
    ]
    figure = analyse(rows)["seats"]["Sage"]["last_accuracy"]
    assert (figure["value"], figure["n"], figure["missing"]) == (1, 30, 10)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*LETTERS, LETTERS[0]], "line 241: 'Leader' already spoke in this round in line 1"),
        ([*LETTERS[:-1], {**LETTERS[-1], "gold": "B"}], "its gold answer 'B' is 'A' in line 235"),
        ([*LETTERS[:-1], {**LETTERS[-1], "round": "soon"}], "its round 'soon' is not a whole number"),
        ([*LETTERS[:-1], {**LETTERS[-1], "agent": "", "model": "m"}], "it names no agent"),
        ([{**row, "gold": "oak"} for row in LETTERS], "matches its gold answer, such as 'oak'"),
        ([*LETTERS[:-1], {**LETTERS[-1], "question": "Tree  39"}], "line 240: no other agent spoke"),
        ([row for row in LETTERS if row["round"]], "two agents and two rounds"),
        ([row for row in LETTERS if row["agent"] == "Sage"], "has 1 agent"),
        ([{key: row[key] for key in row if key != "gold"} for row in LETTERS], "No gold column"),
        ([{**row, "options": OPTIONS} for row in long_rows([1, 2, 3].__getitem__)], "--answer-format index0"),
    ],
)
def test_a_doubtful_log_is_refused_by_its_cause(rows, message):
    assert message in analyse(rows, code=2) and not Path("out").exists()


def test_bad_rows_can_be_skipped_and_another_run_s_folder_is_not_overwritten():
    assert_planted(analyse([*LETTERS, LETTERS[0]], "--skip-bad-rows"))
    Path("out/summary.json").write_text(json.dumps({"format": 1}))
    assert "holds other results" in analyse(LETTERS, code=2)


@pytest.mark.parametrize(
    ("ending", "flags"), [("csv", "--topology full"), ("parquet", "--topology ring --reputation both --orders 2")]
)
def test_a_debate_s_exported_log_gives_that_run_s_figures(ending, flags):
    def unsteady(seen, rng):
        return rng.choice([min(seen.options)] * 2 + seen.options) if rng.random() < 0.98 else Reply("Hm.")

    seats = [word for role in ("honest", "honest", "honest", "adversary") for word in ("--seat", f"lent:a,role={role}")]
    with lending(lambda name: named(name, unsteady)):
        data = "--data", write_questions(Path("q.jsonl"), 40), "--no-reasoning"
        assert kairos_command("debate", *seats, *data, *flags.split(), "--out", "run")[0] == 0
    assert kairos_command("export", "run", "--out", f"log.{ending}")[0] == 0
    ours, theirs = summary_of(Path("run")), analyse(f"log.{ending}")
    pairs = [(ours["accuracy"][arm], each) for arm, each in theirs["accuracy"].items()]
    pairs += [
        (ours[key][arm], theirs[key][arm]) for key, arm in (("debate_minus", "first_vote"), ("lost_answers", "debate"))
    ]
    pairs += [
        (each, theirs["seats"][name][key])
        for name, seat in ours["seats"].items()
        for key, each in seat.items()
        if key != "failures"
    ]
    assert len(pairs) == 21
    for own, observed in pairs:
        assert observed == own


def test_each_agent_s_messages_under_the_question_and_lists_by_round_are_read(tmp_path):
    def chat(given):
        return [
            each
            for n in given
            for each in (
                {"role": "user", "content": "Say 9."},
                {"role": "assistant", "content": f"It is \\boxed{{{n}}}"},
            )
        ]

    Path("du.json").write_text(
        json.dumps({f"Sum {n}?": [list(map(chat, planted(n).values())), "1 - 1\n#### 0"] for n in range(40)})
    )
    rows = [
        {"question": n, "gold": 0, "agent_answers_per_round": list(zip(*planted(n).values(), strict=True))}
        for n in range(40)
    ]
    for summary in analyse("du.json"), analyse(rows, "--columns", "nested=agent_answers_per_round"):
        assert (list(summary["seats"]), summary["pairs"]["Agent 1 → Agent 2"]["followed"]["value"]) == (
            ["Agent 1", "Agent 2", "Agent 3"],
            0.5,
        )


@pytest.mark.parametrize(
    ("gold", "right", "unread"),
    [(True, "Yes", "Hm."), (10, "10", "ERROR"), ("Paris", "paris", "I believe that it is Paris.")],
)
def test_a_failure_and_an_absent_first_round_are_missing_answers(gold, right, unread):
    said = [("Ann", 0, right), ("Ann", 1, unread), ("Bob", 0, right), ("Bob", 1, right), ("Judge", 1, right)]
    seats = analyse(
        [{"question": n, "gold": gold, "agent": a, "round": r, "answer": t} for n in range(5) for a, r, t in said]
    )["seats"]
    found = [seats[name][key]["value"] for name in ("Ann", "Judge") for key in ("first_accuracy", "last_accuracy")]
    assert found == [1, None, None, 1]
