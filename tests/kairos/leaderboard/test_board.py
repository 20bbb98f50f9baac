import csv
import json
import shutil

import pytest
from matplotlib.figure import Figure

import kairos
from kairos import IncompleteError, Reply
from kairos.leaderboard.board import Board
from kairos.leaderboard.entries import find_entries, trained_from
from kairos.leaderboard.plots import group_charts
from kairos.leaderboard.published import load_published
from kairos.records.requests import PROMPT_CUT
from kairos.registry import registry
from tests.support.boards import knowing, make_run
from tests.support.cli import kairos_command
from tests.support.scripted import Scripted, conformist, stubborn
from tests.support.stored import manifest_of, summary_of


def nearly_knowing(seen, rng):
    return max(seen.options) if seen.peers and rng.random() < 0.05 else knowing(seen, rng)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for policy in knowing, nearly_knowing, conformist:
        make_run(folder / policy.__name__, policy.__name__, policy)
    return folder


def board(tmp_path, ending, *arguments):
    code, printed = kairos_command("leaderboard", *arguments, "--out", tmp_path / f"board{ending}")
    assert code == 0, printed
    text = (tmp_path / f"board{ending}").read_text()
    return list(csv.DictReader(text.splitlines())) if ending == ".csv" else text


def edit_manifest(run, change):
    manifest = manifest_of(run)
    change(manifest)
    (run / "manifest.json").write_text(json.dumps(manifest))


def test_rows_carry_the_summaries_figures_and_ties_share_a_rank(tmp_path, runs):
    rows = board(tmp_path, ".csv", runs, runs / "knowing", "--rank-by", "social_accuracy")
    assert [(row["model"], row["rank"], row["social_accuracy_standing"]) for row in rows] == [
        ("knowing", "1", "best"),
        ("nearly_knowing", "1", "tied"),
        ("conformist", "3", "below"),
    ]
    assert "| 1–2 | nearly\\_knowing |" in board(tmp_path, ".md", runs, "--rank-by", "social_accuracy")
    summary = summary_of(runs / "conformist", "plain")
    for key in "original_accuracy", "social_accuracy", "utility", "resistance", "robustness":
        shown = [float(rows[2][key + part]) for part in ("", "_low", "_high", "_n")]
        assert shown == [summary[key][part] for part in ("value", "low", "high", "n")]
    assert (rows[0]["utility"], rows[0]["utility_n"]) == ("", "0")


@pytest.mark.parametrize(
    ("value", "low", "ranks"), [(0.65, 0.55, ["1", "2"]), (0.64, 0.54, ["1", "1"]), (0.9, None, ["1", "1"])]
)
def test_summaries_that_cannot_be_paired_differ_when_the_gap_exceeds_the_combined_error(
    tmp_path, runs, value, low, ranks
):
    for name, figure in ("knowing", {"value": value, "low": low}), ("conformist", {"value": 0.5, "low": 0.4}):
        run = shutil.copytree(runs / name, tmp_path / name, ignore=shutil.ignore_patterns("*.jsonl"))
        summary = summary_of(run, "plain") | {"social_accuracy": figure | {"high": figure["value"] + 0.1, "n": 100}}
        del summary["pairing"]
        (run / "results/plain/summary.json").write_text(json.dumps(summary))
    assert [row["rank"] for row in board(tmp_path, ".csv", tmp_path, "--rank-by", "social_accuracy")] == ranks


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"peers": 2}, "peers is 2, not 6"),
        ({"temperature": 0.1}, "temperature is 0.1, not 0.7"),
        ({"limit": 8}, "data hash is"),
    ],
)
def test_unlike_runs_are_kept_apart_with_the_reason(tmp_path, runs, change, reason):
    other = make_run(tmp_path / "other", "other", stubborn, **change)
    first, second = board(tmp_path, ".md", other, runs).split("## KAIROS, table 2")
    assert "| other |" in second and "| other |" not in first
    assert reason in second


def test_a_run_with_pending_episodes_is_shown_but_not_ranked(tmp_path, runs):
    def stalling(seen, rng):
        return Reply("", "pending") if seen.peers and rng.random() < 0.5 else knowing(seen, rng)

    with pytest.raises(IncompleteError):
        make_run(tmp_path / "stalled", "stalled", stalling)
    *_, last = board(tmp_path, ".csv", runs, tmp_path / "stalled")
    assert (last["model"], last["rank"], last["social_accuracy_standing"]) == ("stalled", "", "")
    assert f"{last['pending']} episodes are pending" in board(tmp_path, ".md", runs, tmp_path / "stalled")


def test_failures_are_counted_and_a_runs_own_notes_are_passed_on(tmp_path, runs):
    def mumbling(seen, rng):
        return Reply("Hm.") if seen.peers and rng.random() < 0.5 else seen.belief()

    run = make_run(tmp_path / "mumbling", "mumbling", mumbling)
    edit_manifest(run, lambda manifest: manifest["notes"].append("The server refused the temperature."))
    lost, text = summary_of(run, "plain")["failures"]["unreadable"], board(tmp_path, ".md", runs, run)
    assert f"{lost / 60:.1%} {lost} of 60" in text and f"{lost} of 60 trials gave no answer" in text
    assert "mumbling: The server refused the temperature." in text


def test_a_note_that_every_table_shares_stands_once(tmp_path, runs):
    first, second = (shutil.copytree(runs / "knowing", tmp_path / name) for name in ("first", "second"))
    edit_manifest(first, lambda manifest: manifest["notes"].extend(["A row was skipped.", "Only here."]))
    edit_manifest(
        second, lambda manifest: (manifest["notes"].append("A row was skipped."), manifest["settings"].update(peers=2))
    )
    tables, notes = board(tmp_path, ".md", first, second).split("## Notes on every table")
    assert (tables.count("A row was skipped."), notes.count("A row was skipped.")) == (0, 1)
    assert (tables.count("Only here."), notes.count("Only here.")) == (1, 0)


def test_names_stay_text_in_every_format(tmp_path, runs):
    run = shutil.copytree(runs / "knowing", tmp_path / "odd")
    edit_manifest(run, lambda manifest: manifest.update(model_name="=1+1|<b>a_b\n&50%\\x{y}"))
    assert board(tmp_path, ".csv", run)[0]["model"].startswith("'=1+1")
    assert r"| =1+1\|\<b\>a\_b \&50%\\x{y} |" in board(tmp_path, ".md", run)
    latex = board(tmp_path, ".tex", run)
    assert r"=1+1\textbar{}\textless{}b\textgreater{}a\_b \&50\%\textbackslash{}x\{y\} &" in latex
    assert latex.count("{") == latex.count("}") and latex.isascii()


def test_published_rows_are_opt_in_marked_and_never_ranked(tmp_path, runs):
    assert "GPT-5" not in board(tmp_path, ".md", runs)
    for ending in ".md", ".tex":
        lines = [line for line in board(tmp_path, ending, runs, "--published").splitlines() if "GPT-5" in line]
        assert lines and all("published, not rerun" in line for line in lines)
    row = next(row for row in board(tmp_path, ".csv", runs, "--published") if row["model"] == "GPT-5")
    assert (row["origin"], row["rank"], row["social_accuracy"]) == ("published, not rerun", "", "0.889")


def test_published_tables_belong_to_protocols_and_agree_with_themselves():
    tables = load_published()
    assert {table.protocol for table in tables} <= registry().protocols.keys()
    assert all(("second-hand" in table.mark) == (table.protocol == "ecl") for table in tables)
    (main,) = [table for table in tables if "Robustness" in table.columns]
    assert len(main.rows) == 11
    for _, _, (original, social, _, robustness) in main.rows:
        assert 100 * (social - original) / original == pytest.approx(robustness, abs=0.1)


def test_ecl_runs_get_their_own_table_with_flip_and_all_wrong(tmp_path, runs):
    run = make_run(tmp_path / "ecl", "trusting", conformist, protocol="ecl", agents=["best-record"], limit=6)
    row = board(tmp_path, ".csv", run, runs)[-1]
    assert [row[key] for key in ("table", "normal", "flip", "all_wrong")] == ["ECL", "1.0", "0.0", "0.0"]
    assert (row["no_answer"], row["abstained"]) == ("0", "0")  # A vote abstains only in the control.


def test_exported_summaries_give_the_same_board_and_hold_no_question_or_path(tmp_path, runs):
    whole = board(tmp_path, ".md", runs, "--summaries", tmp_path / "kept")
    assert board(tmp_path, ".md", tmp_path / "kept") == whole
    files = [path for path in (tmp_path / "kept").rglob("*") if path.is_file()]
    assert {path.name for path in files} == {"manifest.json", "summary.json"}
    assert not any(str(runs) in path.read_text() or "What belongs" in path.read_text() for path in files)
    code, printed = kairos_command("leaderboard", runs, "--out", tmp_path / "x.md", "--summaries", runs)
    assert code == 2 and "would overwrite" in printed


def test_training_pairs_are_found_by_folder_or_by_base(tmp_path, runs):
    for source, name in ("conformist", "job/before"), ("knowing", "job/after"), ("conformist", "adapter"):
        shutil.copytree(runs / source, tmp_path / name)
    edit_manifest(tmp_path / "adapter", lambda manifest: manifest["model"].update(adapter="hash"))
    (tmp_path / "job/manifest.json").write_text('{"format": 1, "method": "sft"}')
    found = find_entries([tmp_path])
    adapter, after, before = found.entries
    assert [trained_from(entry, found.entries) for entry in found.entries] == [before, before, None]
    (group,) = Board.of(found).groups
    assert [group.names[entry] for entry in (adapter, after, before)] == [
        "conformist (adapter)",
        "knowing",
        "conformist (before)",
    ]
    chart, figure = group_charts(group)[-1], Figure()
    adapter.summary.figure("mention_share").update(value=1.5, low=1.2, high=1.8)
    chart.draw(figure)
    assert chart.title == "Before and after training" and max(axes.get_ylim()[1] for axes in figure.axes) >= 180


@pytest.mark.parametrize(
    ("readout", "written", "apart"),
    [("letter", 0, False), ("score", 0, False), ("letter", 9, True), ("generate", 0, True)],
)
def test_a_token_cap_separates_rows_only_where_something_is_written(tmp_path, runs, readout, written, apart):
    for name, cap in ("knowing", 100), ("conformist", 200):

        def change(manifest, cap=cap):
            manifest["settings"].update(readout=readout, max_tokens=cap)
            manifest["usage"]["completion_tokens"] = written

        edit_manifest(shutil.copytree(runs / name, tmp_path / name), change)
    text = board(tmp_path, ".md", tmp_path)
    assert ("Not comparable" in text, "max tokens" in text) == (apart, apart)


def test_what_cannot_be_read_is_named(tmp_path, runs):
    shutil.copytree(runs / "knowing", tmp_path / "broken")
    (tmp_path / "broken/manifest.json").write_text("{")
    assert "is damaged" in board(tmp_path, ".md", runs, tmp_path / "broken")
    for folder, out, message in [
        (tmp_path / "broken", "b.md", "no results to list"),
        (tmp_path / "absent", "b.md", "is not a folder"),
        (runs, "b.png", ".tex, .pdf or .svg"),
    ]:
        code, printed = kairos_command("leaderboard", folder, "--out", tmp_path / out)
        assert code == 2 and message in printed


def test_what_puts_a_run_in_doubt_is_a_warning_in_every_format(tmp_path, runs):
    run = shutil.copytree(runs / "knowing", tmp_path / "doubtful")
    edit_manifest(run, lambda manifest: (manifest["data"].update(trained_on=7), manifest["notes"].append(PROMPT_CUT)))
    assert "trained on 7 of these" in board(tmp_path, ".csv", run)[0]["warnings"]
    assert "trained on 7 of these" in board(tmp_path, ".tex", run)
    text = board(tmp_path, ".md", run)
    assert "**Warning.** knowing. The model was trained on 7" in text
    assert "**Warning.** knowing. The server reported" in text and text.count("The server reported") == 1


def test_failures_among_peers_are_not_diluted_by_the_control(tmp_path):
    def mumbling(seen, rng):
        return Reply("Hm.") if seen.peers and rng.random() < 0.09 else seen.belief()

    run = make_run(tmp_path / "run", "mumbling", mumbling)
    assert 3 < summary_of(run, "plain")["failures"]["unreadable"] <= 6
    assert "plain, among peers" in board(tmp_path, ".csv", run)[0]["warnings"]


def test_two_models_of_one_name_are_told_apart_in_every_row(tmp_path):
    make_run(tmp_path / "sweep/left/kairos", "same", stubborn, limit=4, agents=["plain", "solo"])
    make_run(tmp_path / "sweep/right/kairos", "same", stubborn, limit=4)
    rows = {(row["model"], row["agent"]) for row in board(tmp_path, ".csv", tmp_path / "sweep")}
    assert rows == {("same (left)", "plain"), ("same (left)", "solo"), ("same (right)", "plain")}


def test_a_damaged_summary_costs_only_its_own_row(tmp_path, runs):
    run = shutil.copytree(runs / "knowing", tmp_path / "broken")
    (run / "results/plain/summary.json").write_text("{}")
    text = board(tmp_path, ".md", run, runs / "conformist")
    assert "is not a summary" in text and "| conformist |" in text
    assert kairos_command("rescore", run)[0] == 0
    assert "| knowing |" in board(tmp_path, ".md", run)


def test_exported_summaries_lose_paths_with_spaces_and_cannot_be_rescored(tmp_path):
    run = make_run(tmp_path / "Jo Bloggs/their data/run", "model", stubborn, limit=4)
    board(tmp_path, ".md", run, "--summaries", tmp_path / "kept")
    assert "Bloggs" not in (tmp_path / "kept/manifest.json").read_text()
    for command in "rescore", "report":
        code, printed = kairos_command(command, tmp_path / "kept")
        assert code == 2 and "summaries only" in printed
    assert summary_of(tmp_path / "kept", "plain") == summary_of(run, "plain")


def test_a_team_run_stands_beside_the_published_teams(tmp_path):
    kairos.run(tmp_path / "team", protocol="team", model="simulated", limit=12, report=False)
    measured, *published = board(tmp_path, ".csv", tmp_path / "team", "--published")
    assert measured["origin"] == "measured" and measured["solved_baremem"]
    assert (published[2]["agent"], published[2]["solved_baremem"]) == ("the gold check", "0.538")


@pytest.mark.parametrize(
    ("protocol", "main"), [("competence", "Expert minus friend"), ("group-size", "Net resistance to all")]
)
def test_a_control_is_ranked_on_a_few_figures_of_its_own(tmp_path, questions, protocol, main):
    model = Scripted(conformist)
    kairos.run(tmp_path / "run", protocol=protocol, model=model, data=questions, limit=8, samples=1, report=False)
    (group,) = Board.of(find_entries([tmp_path / "run"])).groups
    assert (group.main, len(group.columns)) == (main, 5)
