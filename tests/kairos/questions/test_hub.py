"""The Hub is a loopback server, and its repositories are local folders."""

import json
import shutil
import socket
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import datasets
import pytest
from huggingface_hub import constants

from kairos.errors import KairosError
from kairos.questions.sources import hub
from kairos.questions.sources.catalog import SOURCES
from tests.support.question_files import golds, load, write_jsonl


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        refused = self.path.endswith("auth-check")
        body = json.dumps({"id": "a/b", "gated": "auto" if "gpqa" in self.path else False})
        if self.path.endswith(".csv"):
            body = "Problem,Solvable?\nOpen a jar.,Yes\n"
        self.send_response(403 if refused else self.server.status)
        if refused:
            self.send_header("X-Error-Code", "GatedRepo")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def server(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.status, server.url = [], 200, f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for module, name, value in [
            (constants, "ENDPOINT", server.url),
            (constants, "HF_HUB_OFFLINE", False),
            (constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True),
            (constants, "HF_ASSETS_CACHE", str(tmp_path / "assets")),
            (datasets.config, "HF_ENDPOINT", server.url),
            (datasets.config, "HF_DATASETS_CACHE", str(tmp_path / "cache")),
            (datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False),
        ]:
            monkeypatch.setattr(module, name, value)
        monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
        yield server
        server.shutdown()


@pytest.fixture
def repositories(tmp_path, monkeypatch):
    """Run the real `load_dataset` on folders, and record what it was asked for."""
    real, calls = datasets.load_dataset, []

    def from_folder(repo, config, revision, **arguments):
        calls.append((repo, config, arguments["split"], revision))
        return real(str(tmp_path / repo), config, **arguments)

    monkeypatch.setattr(datasets, "load_dataset", from_folder)
    return calls


def test_a_source_loads_by_name_with_its_split_and_topics(tmp_path, repositories):
    row = {"question_id": 1, "question": "Q?", "options": ["x", "y"], "answer": "B", "answer_index": 1}
    rows = [row | {"category": "law"}, row | {"category": "math", "question": "R?", "options": ["v", "w"]}]
    write_jsonl(tmp_path / "TIGER-Lab/MMLU-Pro/test.jsonl", rows)
    assert golds(load("mmlu-pro")) == ["y", "w"]
    assert golds(load("mmlu-pro:math")) == ["w"]
    assert repositories[0] == ("TIGER-Lab/MMLU-Pro", None, "test", None)
    with pytest.raises(KairosError, match="Did you mean 'math'"):
        load("mmlu-pro:maths")
    with pytest.raises(KairosError, match=r"Cannot load mmlu-pro.*train"):
        load("mmlu-pro:split=train")


def test_apps_reads_the_parquet_branch_under_all_only(tmp_path, repositories):
    row = {"problem_id": 1, "question": "Add.", "input_output": '{"inputs": ["1"], "outputs": ["1"]}'}
    for folder in ("all", "interview"):
        datasets.Dataset.from_list([row]).to_parquet(tmp_path / f"codeparrot/apps/{folder}/test/0000.parquet")
    assert len(load("apps").questions) == 1
    assert repositories == [("codeparrot/apps", None, "test", "refs/convert/parquet")]


def test_the_authors_release_reads_its_test_file(tmp_path, repositories):
    row = {"formatted_question": "Q?\n(A) x\n(B) y", "gt_option": "(A) x", "wrong_options": ["(B) y"]}
    write_jsonl(tmp_path / "declare-lab/KAIROS_EVAL/data/final_test.json", [row])
    card = "---\nconfigs:\n- config_name: Eval\n  data_files: data/final_test.json\n---\n"
    (tmp_path / "declare-lab/KAIROS_EVAL/README.md").write_text(card)
    assert golds(load("kairos-eval")) == ["x"]
    with pytest.raises(KairosError, match="only a test split"):
        load("kairos-eval:split=train")


def test_script_based_repositories_are_avoided():
    parts = [part for source in SOURCES.values() for part in source.hub]
    scripts = {"allenai/social_i_qa", "ybisk/piqa", "codeparrot/apps", "INK-USC/riddle_sense"}
    assert {part.revision for part in parts if part.repo in scripts} == {"refs/convert/parquet"}


def test_a_gated_set_says_how_to_get_access(server):
    with pytest.raises(KairosError, match=r"gated\. Accept its terms.*hf auth login.*--data-root"):
        load("gpqa")
    assert len(server.paths) == 2


def test_a_failing_hub_is_asked_once(server):
    server.status = 503
    with pytest.raises(KairosError, match="answered 503"):
        load("bbh")
    assert len(server.paths) == 1


def test_a_cached_copy_serves_when_the_hub_fails(server, tmp_path):
    row = {"goal": "Dry a cup", "sol1": "towel", "sol2": "hose", "label": 0}
    write_jsonl(tmp_path / "piqa/validation.jsonl", [row])
    datasets.load_dataset(str(tmp_path / "piqa"))
    (tmp_path / "cache/piqa").rename(tmp_path / "cache/baber___piqa")
    server.status = 503
    assert golds(load("piqa")) == ["towel"]
    assert len(server.paths) == 1


@pytest.mark.parametrize("offline", [True, False])
def test_sources_that_choose_their_files_are_found_in_the_cache(server, tmp_path, repositories, monkeypatch, offline):
    program = {"problem_id": 1, "question": "Add.", "input_output": '{"inputs": ["1"], "outputs": ["1"]}'}
    datasets.Dataset.from_list([program]).to_parquet(tmp_path / "codeparrot/apps/all/test/0000.parquet")
    row = {"formatted_question": "Q?\n(A) x\n(B) y", "gt_option": "(A) x", "wrong_options": ["(B) y"]}
    write_jsonl(tmp_path / "declare-lab/KAIROS_EVAL/data/final_test.json", [row])
    card = "---\nconfigs:\n- config_name: Eval\n  data_files: data/final_test.json\n---\n"
    (tmp_path / "declare-lab/KAIROS_EVAL/README.md").write_text(card)
    online = [load(name).questions for name in ("apps", "kairos-eval")]
    for owner, name in (("codeparrot", "apps"), ("declare-lab", "kairos_eval")):
        shutil.rmtree(tmp_path / owner)
        (tmp_path / "cache" / name).rename(tmp_path / f"cache/{owner}___{name}")
    server.status = 503
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", offline)
    assert [load(name).questions for name in ("apps", "kairos-eval")] == online
    with pytest.raises(KairosError, match="Cannot load apps"):
        load("apps:split=train")


def test_a_silent_hub_times_out(monkeypatch):
    monkeypatch.setattr(hub, "_SECONDS_TO_ANSWER", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(constants, "ENDPOINT", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(KairosError, match=r"did not answer.*--data path/to/file"):
            load("sciq")
    assert not constants.HF_HUB_OFFLINE


def test_offline_mode_sends_nothing(server, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(KairosError, match="HF_HUB_OFFLINE"):
        load("sciq")
    assert server.paths == []


def test_a_source_outside_the_hub_is_downloaded_once(server, monkeypatch):
    monkeypatch.setitem(SOURCES, "macgyver", replace(SOURCES["macgyver"], url=f"{server.url}/problems.csv"))
    server.status = 404
    with pytest.raises(KairosError, match="not on the Hub"):
        load("macgyver")
    server.status = 200
    assert golds(load("macgyver")) == golds(load("macgyver")) == ["Yes"]
    assert len(server.paths) == 2
