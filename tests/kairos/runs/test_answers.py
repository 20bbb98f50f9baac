import pytest
from kairos.runs.answers import AnswerStore
from kairos.runs.sources import ModelSource

from kairos.errors import IncompleteError, KairosError
from kairos.models.settings import Runtime
from kairos.records.questions import Question
from tests.support.server import ChatServer, error

SUMS = [Question(f"q{n}", f"What is {n} + 1?", (), str(n + 1), kind="short") for n in range(6)]


def collect(path, source, runtime=None, **options):
    store = AnswerStore(path, Runtime(cache=False, retries=0, **runtime or {}))
    return store.collect(ModelSource.parse(source), SUMS, **options)


def says(text):
    return lambda body, rng: f"Final answer: {text}"


def test_free_answers_are_graded_and_an_interrupted_collection_resumes(tmp_path):
    with ChatServer(answer=says(3)) as server:
        source = f"openai:test,base_url={server.url}"
        server.script = lambda body: error(500, "Down.") if len(server.requests) == 4 else None
        with pytest.raises(IncompleteError):
            collect(tmp_path, source, {"concurrency": 1})
        trials = collect(tmp_path, source)
        assert collect(tmp_path, source) == trials
    assert len(server.requests) == 7
    assert [key for key, trial in trials.items() if trial.correct] == ["q2"]


def test_two_servers_with_one_model_name_do_not_share_answers(tmp_path):
    with ChatServer(answer=says(1)) as first, ChatServer(answer=says(2)) as second:
        trials = [collect(tmp_path, f"openai:test,base_url={server.url}") for server in (first, second)]
    assert [each["q0"].decision.answer for each in trials] == ["1", "2"]


def test_another_voice_samples_afresh(tmp_path):
    with ChatServer(answer=lambda body, rng: f"Final answer: {rng.randrange(10**6)}") as server:
        trials = [collect(tmp_path, f"openai:test,base_url={server.url},temperature=1", voice=n) for n in (0, 1)]
    assert trials[0]["q0"].decision.answer != trials[1]["q0"].decision.answer


def test_a_key_goes_only_to_its_own_server(tmp_path, monkeypatch):
    monkeypatch.setenv("RUN_KEY", "secret-of-the-run")
    monkeypatch.setenv("PEER_KEY", "secret-of-the-peer")
    with ChatServer(answer=says(1)) as own, ChatServer(answer=says(1)) as other:
        runtime = {"base_url": [own.url], "api_key_env": "RUN_KEY"}
        collect(tmp_path, "openai:neighbour", runtime)
        collect(tmp_path, f"openai:open,base_url={other.url}", runtime)
        assert not any("secret" in str(headers) for headers in other.headers)
        collect(tmp_path, f"openai:locked,base_url={other.url},api_key_env=PEER_KEY", runtime)
    assert {headers["authorization"] for headers in own.headers} == {"Bearer secret-of-the-run"}
    assert other.headers[-1]["authorization"] == "Bearer secret-of-the-peer"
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
