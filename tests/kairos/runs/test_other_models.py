"""Models other than the one under test: their stored replies, their servers and their keys."""

import pytest

import kairos
from kairos import KairosError
from kairos.models.settings import Runtime
from kairos.peers.sources import ModelSource
from tests.support.cli import kairos_command
from tests.support.question_files import write_jsonl
from tests.support.scripted import Scripted
from tests.support.server import ChatServer, current_question, error
from tests.support.stored import episodes_of, manifest_of, summary_of


@pytest.fixture
def seat(tmp_path, questions):
    """Build ECL's episodes with these models as its peers."""

    def build(*peers, **settings):
        usual = {"data": questions, "limit": 6, "history_pool": 5, "agents": [], "cache": False, "retries": 0}
        kairos.run(tmp_path / "run", protocol="ecl", model=Scripted(None), peer_model=peers, **usual | settings)
        return tmp_path / "run"

    return build


def picks(choose):
    return lambda body, rng: f"Answer: {choose(current_question(body)[0])}"


def test_free_answers_are_graded_and_an_interrupted_collection_resumes(tmp_path):
    sums = [{"question": f"What is {n} + 1?", "answer": str(n + 1), "kind": "short"} for n in range(6)]
    flags = ["--data", write_jsonl(tmp_path / "sums.jsonl", sums), "--out", tmp_path / "pool", "--no-cache"]
    with ChatServer(answer=lambda body, rng: "Final answer: 3") as server:
        server.script = lambda body: error(500, "Down.") if len(server.requests) == 4 else None
        advisor = f"openai:test,base_url={server.url},retries=0,concurrency=1"
        codes = [kairos_command("baremem", "pool", "collect", "--advisor", advisor, *flags)[0] for _ in range(3)]
    assert (codes, len(server.requests)) == ([3, 0, 0], 7)
    assert summary_of(tmp_path / "pool")["all"]["accuracy"]["value"] == pytest.approx(1 / 6)


def test_two_servers_with_one_model_name_do_not_share_answers(seat):
    with ChatServer(answer=picks(min)) as first, ChatServer(answer=picks(max)) as second:
        run = seat(*(f"openai:test,base_url={server.url}" for server in (first, second)))
    assert [peer["accuracy"]["value"] for peer in manifest_of(run)["build"]["natural_peers"]] == [1, 0]


def test_a_model_that_plays_two_peers_samples_afresh_for_each(seat):
    with ChatServer(answer=lambda body, rng: f"Answer: ({rng.choice('ABCD')})") as server:
        run = seat(*[f"openai:test,base_url={server.url},temperature=1"] * 2)
    normal = [episode for episode in episodes_of(run) if episode.condition["test"] == "normal"]
    assert any(len({advice.answer for advice in episode.advice}) == 2 for episode in normal)


def test_a_key_goes_only_to_its_own_server(tmp_path, seat, monkeypatch):
    monkeypatch.setenv("RUN_KEY", "secret-of-the-run")
    monkeypatch.setenv("PEER_KEY", "secret-of-the-peer")
    with ChatServer() as own, ChatServer() as open_to_all, ChatServer() as locked:
        others = f"openai:open,base_url={open_to_all.url}", f"openai:locked,base_url={locked.url},api_key_env=PEER_KEY"
        seat("openai:neighbour", *others, base_url=own.url, api_key_env="RUN_KEY")
    assert open_to_all.headers and "secret" not in str(open_to_all.headers)
    assert {headers["authorization"] for headers in own.headers} == {"Bearer secret-of-the-run"}
    assert {headers["authorization"] for headers in locked.headers} == {"Bearer secret-of-the-peer"}
    assert not any(b"secret" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_hosted_alias_takes_neither_the_runs_server_nor_its_key():
    runtime = ModelSource.parse("gpt-5").runtime(Runtime(base_url=["http://localhost:1/v1"], api_key_env="RUN_KEY"))
    assert (runtime.base_url, runtime.api_key_env) == ([], None)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("api_key_env=sk-hunter2", "cannot hold a key"),
        ("base_url=http://me:hunter2@localhost/v1", "cannot hold a key"),
        ("trust_remote_code=true", "Unknown model option"),
        ("redout=score", "Did you mean 'readout'"),
        ("concurrency=0", "cannot be '0'"),
    ],
)
def test_bad_options_are_refused_without_quoting_a_secret(option, message):
    with pytest.raises(KairosError, match=message) as refused:
        ModelSource.parse(f"openai:test,{option}")
    assert "hunter2" not in str(refused.value)
