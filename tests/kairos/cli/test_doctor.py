import pytest

from kairos.cli.main import main
from kairos.models.served.cache import cache_folder
from tests.support.server import ChatServer, completion
from tests.support.tiny import build_tiny_model


def doctor(capsys, *flags):
    """Return the exit code, each check's mark, and everything printed."""
    with pytest.raises(SystemExit) as stopped:
        main(["doctor", *flags])
    out, err = capsys.readouterr()
    lines = [line for line in out.splitlines() if line[:5].strip() in ("ok", "warn", "FAIL", "no")]
    return stopped.value.code, {line[5:21].strip(): line[:5].strip() for line in lines}, out + err


def served(capsys, **behaviour):
    with ChatServer(**behaviour) as server:
        return *doctor(capsys, "--model", "openai:test", "--base-url", server.url), server


def varied(body, rng):
    return f"Thought {rng.random()}. Answer: (B)"


def test_a_sound_server_passes_in_a_probe_and_four_requests(capsys):
    code, marks, _, server = served(capsys, answer=varied)
    assert code == 0 and (server.probes, len(server.requests)) == (1, 4)
    assert [marks[check] for check in ("answers", "sampling", "seeds", "long prompt")] == ["ok"] * 4
    assert marks["letter logprobs"] == marks["internals"] == "no"
    assert not any(cache_folder().iterdir())


def test_refused_parameters_are_reported(capsys):
    code, marks, printed, _ = served(capsys, answer=varied, ignore_n=True, reject=("seed",))
    assert (code, marks["sampling"], marks["seeds"]) == (0, "ok", "warn")
    assert "refused `seed`" in printed and "`n`" in printed


def test_constant_samples_and_a_cut_prompt_are_warned_of(capsys):
    logprobs = {"content": [{"token": "B", "top_logprobs": [{"token": "B", "logprob": -0.1}]}]}
    code, marks, _, _ = served(capsys, script=lambda body: completion("B", usage=(2048, 1), logprobs=logprobs))
    assert (code, marks["sampling"], marks["long prompt"], marks["letter logprobs"]) == (0, "warn", "warn", "ok")


@pytest.mark.parametrize(
    ("reply", "advice"),
    [(completion("Well", finish="length"), "--max-tokens"), (completion("[red]Who knows?"), "[red]Who knows?")],
)
def test_unusable_replies_fail_with_the_cause(capsys, reply, advice):
    code, marks, printed, _ = served(capsys, script=lambda body: reply)
    assert (code, marks["answers"]) == (2, "FAIL") and advice in printed


def test_a_missing_key_is_named(capsys):
    code, _, printed, _ = served(capsys, api_key="secret")
    assert code == 2 and "--api-key-env" in printed


def test_a_local_model_has_its_internals_tried(capsys, tmp_path):
    code, marks, _ = doctor(capsys, "--model", str(build_tiny_model(tmp_path / "tiny")), "--readout", "score")
    assert code == 0
    assert [marks[check] for check in ("sampling", "option scores", "hidden states", "attention bias")] == ["ok"] * 4
