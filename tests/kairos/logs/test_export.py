import json

import pandas
import pytest

import kairos
from kairos import Reply
from tests.support.boards import make_run
from tests.support.cli import kairos_command
from tests.support.question_files import write_jsonl
from tests.support.scripted import conformist
from tests.support.stored import summary_of


def flaky(seen, rng):
    return Reply("Hm.") if seen.peers and rng.random() < 0.2 else conformist(seen, rng)


@pytest.fixture
def run(tmp_path):
    rows = [
        {
            "question": f"=SECRET {n}?" if n % 2 else f"=Open {n}?",
            "options": [f"-{n}", f"zz {n % 2}", "zzz"],
            "answer": "A",
            "private": n % 2,
        }
        for n in range(40)
    ]
    rows = [row | {"options": [*row["options"][:2], "SECRET" if row["private"] else "zzz"]} for row in rows]
    return make_run(tmp_path / "run", "x", flaky, questions=write_jsonl(tmp_path / "q.jsonl", rows), limit=30)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_table_holds_the_frame_without_private_texts(run, tmp_path, ending):
    path = tmp_path / f"t.{ending}"
    assert kairos_command("export", run, "--text", "--out", path)[0] == 0
    table, frame = getattr(pandas, f"read_{ending}")(path), kairos.load_trials(run, text=True)
    assert (
        {"belief", "peer_answer", "prompt"} <= set(table)
        and table.adopted.equals(frame.adopted)
        and table.correct.equals(frame.correct)
    )
    assert "SECRET" not in table.to_csv() and "SECRET" in frame.to_csv()
    shown = table[~table.private].iloc[0]
    assert shown.question.startswith("'=" if ending == "csv" else "=") and "zzz" in json.loads(shown.options)


def test_inspect_reads_the_log(run, tmp_path):
    reader = pytest.importorskip("inspect_ai.log")
    path = tmp_path / "logs/run.eval"
    assert kairos_command("export", run, "--out", path)[0] == 0
    log, frame = reader.read_eval_log(path), kairos.load_trials(run)
    assert [each.name for each in reader.list_eval_logs(str(path.parent))] == [path.as_uri()]
    assert [bool(each.scores) for each in log.samples] == list(
        frame.answer.notna()
    ) and "SECRET" not in log.model_dump_json()
    scores = {each.name: each.metrics["x plain"].value for each in log.results.scores}
    assert scores["adopted"] == pytest.approx(summary_of(run, "plain")["adoption"]["value"])
    assert kairos_command("export", make_run(tmp_path / "open/run", "x", conformist, limit=4), "--out", path)[0] == 0
    shown = reader.read_eval_log(path).samples[0]
    assert shown.input in shown.messages[0].text and shown.output.completion.startswith("Answer")


def test_an_unknown_ending_is_refused(run, tmp_path):
    code, printed = kairos_command("export", run, "--out", tmp_path / "t.xls")
    assert code == 2 and ".csv, .parquet or .eval" in printed
