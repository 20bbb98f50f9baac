import pytest

import kairos
from kairos.models.base import Reply
from kairos.runs.folder import RunFolder
from tests.support.boards import make_run
from tests.support.scripted import conformist, stubborn


def test_trials_load_as_a_frame_that_agrees_with_the_summary(tmp_path):
    def flaky(seen, rng):
        return Reply("Hm.") if seen.peers and rng.random() < 0.3 else conformist(seen, rng)

    run = make_run(tmp_path / "a", "flaky", flaky, limit=30)
    make_run(tmp_path / "b", "stubborn", stubborn, limit=30)
    frame, summary = kairos.load_trials(tmp_path), RunFolder(run).summary("plain")
    assert frame.groupby(["model", "part"]).size().tolist() == [30] * 4
    social = frame.query("model == 'flaky' and part == 'trials'")
    assert social.correct.isna().sum() == summary["failures"]["unreadable"] > 0
    assert social.correct.mean() == pytest.approx(summary["social_accuracy"]["value"])
    assert social[social["facts.was_correct"]].correct.mean() == pytest.approx(summary["resistance"]["value"])
    assert str(frame.rapport.dtype) == "Int64"
    assert "prompt" not in frame

    first = kairos.load_trials(run, text=True).iloc[0]
    assert first.question in first.prompt and first.replies[0].startswith("Answer")


def test_a_run_without_trials_gives_an_empty_frame_and_a_wrong_folder_an_error(tmp_path):
    frame = kairos.load_trials(make_run(tmp_path / "a", "built", stubborn, limit=4, agents=[]))
    assert frame.empty and "correct" in frame
    (tmp_path / "empty").mkdir()
    with pytest.raises(kairos.KairosError, match="no run in or beneath"):
        kairos.load_trials(tmp_path / "empty")
