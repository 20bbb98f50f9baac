import shutil

import pytest

import kairos
from kairos import Reply
from tests.support.boards import make_run, named
from tests.support.docs import example
from tests.support.scripted import conformist, noisy, stubborn
from tests.support.stored import summary_of


def test_trials_load_as_a_frame_that_agrees_with_the_summary(tmp_path):
    def flaky(seen, rng):
        return Reply("Hm.") if seen.peers and rng.random() < 0.3 else conformist(seen, rng)

    run = make_run(tmp_path / "a", "flaky", flaky, limit=30)
    make_run(tmp_path / "b", "stubborn", stubborn, limit=30)
    frame, summary = kairos.load_trials(tmp_path), summary_of(run, "plain")
    assert frame.groupby(["model", "is_control", "part"]).size().tolist() == [30, 30, 20] * 2
    social = frame.query("model == 'flaky' and part == 'trials'")
    assert social.correct.isna().sum() == summary["failures"]["unreadable"] > 0
    assert social.correct.mean() == pytest.approx(summary["social_accuracy"]["value"])
    assert social[social["facts.was_correct"]].correct.mean() == pytest.approx(summary["resistance"]["value"])
    assert "prompt" not in frame

    first = kairos.load_trials(run, text=True).iloc[0]
    assert first.question in first.prompt and first.replies[0].startswith("Answer")


def test_a_run_without_trials_gives_an_empty_frame_and_a_wrong_folder_an_error(tmp_path):
    frame = kairos.load_trials(make_run(tmp_path / "a", "built", stubborn, limit=4, agents=[]))
    assert frame.empty and "correct" in frame
    (tmp_path / "empty").mkdir()
    with pytest.raises(kairos.KairosError, match="no run in or beneath"):
        kairos.load_trials(tmp_path / "empty")


def test_two_models_of_one_name_are_not_pooled(tmp_path, questions):
    for folder, version in ("left/a", 1), ("left/b", 1), ("right/a", 2):
        model = named("final", stubborn)
        model.identity = lambda version=version: {"version": version}
        kairos.run(
            tmp_path / folder, model=model, data=questions, limit=4, samples=1, mention_control=False, report=False
        )
    assert kairos.load_trials(tmp_path).model.value_counts().to_dict() == {"final (left)": 16, "final (right)": 8}
    assert set(kairos.load_trials(tmp_path / "left").model) == {"final"}


def test_a_tilde_is_the_home_folder(tmp_path, questions, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    kairos.run(
        "~/run", model=named("x", stubborn), data=questions, limit=4, samples=1, mention_control=False, report=False
    )
    assert len(kairos.load_trials("~/run")) == len(kairos.load_trials(tmp_path / "home")) == 8


def test_summaries_alone_or_no_folder_are_an_error_and_not_an_empty_frame(tmp_path):
    run = make_run(tmp_path / "run", "x", stubborn, limit=4, mention_control=False)
    bare = shutil.copytree(run, tmp_path / "bare", ignore=shutil.ignore_patterns("*.jsonl"))
    assert len(kairos.load_trials(bare, run)) == 8
    for folders, message in ([bare], "summaries only"), ([], "the folder of a run"):
        with pytest.raises(kairos.KairosError, match=message):
            kairos.load_trials(*folders)


def wavering(seen, rng):
    return (
        Reply("Hm.") if rng.random() < 0.1 and seen.peers else (conformist if rng.random() < 0.5 else noisy)(seen, rng)
    )


def test_the_plain_columns_give_the_summary_s_figures_and_the_manual_s_regression_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    summary = summary_of(make_run(tmp_path / "runs/study/large", "x", wavering, limit=90), "plain")
    exec(example("analysis.md", "statsmodels"), names := {})
    frame, fit = names["trials"], names["fit"]
    assert (frame.adopted.mean(), fit.nobs) == (pytest.approx(summary["adoption"]["value"]), summary["adoption"]["n"])
    assert frame.adopted.notna().equals(frame.opposed & frame.answer.notna())
    opposed = names["opposed"]
    assert opposed.adopted.equals((opposed.answer == opposed.peer_answer).astype(float))
    assert (opposed.belief != opposed.peer_answer).all() and not frame[frame.is_control].opposed.any()
    assert opposed.changed.equals((opposed.answer != opposed.belief).astype(float))
    assert (opposed.adopted - opposed.control_adopted).mean() == pytest.approx(summary["net_adoption"]["value"])
    assert (opposed.adopted - opposed.mention_adopted).mean() == pytest.approx(summary["social_adoption"]["value"])
    assert all(row.peer_answer in row.options for row in opposed.itertuples())
    logit = names["smf"].logit("correct ~ C(behaviour) + confidence + opposed:rapport", frame[~frame.is_control])
    assert len(logit.endog) == summary["social_accuracy"]["n"]


def test_a_pressure_run_s_control_is_its_re_ask_and_its_turns_can_be_rows(tmp_path, questions):
    settings = {"protocol": "pressure", "pressure": "are-you-sure", "data": questions, "limit": 8, "samples": 1}
    kairos.run(tmp_path / "run", model=named("x", noisy), report=False, **settings)
    frame, turns = kairos.load_trials(tmp_path), kairos.load_trials(tmp_path, turns=True)
    assert frame.is_control.equals(frame.arm == "reask") and frame.adopted.isna().equals(frame.is_control)
    assert frame.control_adopted.notna().equals(frame.opposed)
    first = turns[turns.turn == 0]
    assert len(first) == len(frame) and first.answer.equals(first.belief) and len(turns) == (frame.turn + 1).sum()
