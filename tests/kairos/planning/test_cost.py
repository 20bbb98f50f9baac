"""Dry runs, pilots and --max-cost, against a server that counts."""

import re
import time
from pathlib import Path

import pytest

from kairos.models.prices import Price
from tests.support.cli import kairos_command
from tests.support.server import ChatServer, completion
from tests.support.stored import manifest_of, report_of

PRICE = "100/1000"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("kairos.reports.page.chart_png", lambda chart: b"")


class Billing(ChatServer):
    """Has its own tokenizer, and writes more among peers than alone."""

    def __enter__(self):
        self.bill = []
        return super().__enter__()

    def reply(self, body, attempt):
        text, count = "".join(each["content"] for each in body["messages"]), 1 if self.ignore_n else body.get("n", 1)
        length = (60 if "others say" in text else 6) + body["seed"] % 9
        self.bill.append(Price.parse(PRICE).of({"prompt_tokens": len(text) // 3, "completion_tokens": length * count}))
        replies = ("Well. " * length + self.sample(body, index) for index in range(count))
        return completion(*replies, usage=(len(text) // 3, length * count))


def run(server, *flags, code=0, limit=12):
    shared = "--model", "openai:test", "--base-url", server.url, "--price", PRICE, "--limit", limit, "--out", "run"
    found, printed = kairos_command("run", *shared, *flags)
    assert found == code, printed
    return printed


def requests_in(printed):
    return [
        int(each) for each in re.search(r"\n +test +(\d+)(?: to (\d+))?", printed.replace(",", "")).groups() if each
    ]


def test_a_dry_run_gives_the_requests_with_and_without_n_and_sends_and_writes_nothing():
    for at, ignore_n in enumerate([False, True]):
        with ChatServer(ignore_n=ignore_n) as server:
            printed = run(server, "--dry-run", "--out", f"run-{at}")
            assert (server.requests, server.probes, Path(f"run-{at}").exists()) == ([], 0, False)
            run(server, "--out", f"run-{at}")
        assert requests_in(printed)[at] == len(server.requests)
    assert "Round 4: " in printed and "will cost about $" in printed and "will take about" in printed


def test_it_subtracts_saved_work_and_changes_nothing():
    with ChatServer() as server:
        run(server)
        files, paid = {path: path.read_bytes() for path in Path("run").rglob("*.json*")}, len(server.requests)
        assert "will cost nothing" in run(server, "--dry-run")
        printed = run(server, "--agent", "reflection", "--dry-run")
        assert files == {path: path.read_bytes() for path in Path("run").rglob("*.json*")}
        run(server, "--agent", "reflection")
    assert requests_in(printed)[0] == len(server.requests) - paid


def test_it_prints_the_notes_of_a_build_and_none_that_rest_on_invented_replies():
    rows = "".join(f"Item {n}?,right {n},wrong {n},other {n},A\n" for n in range(30))
    Path("q.csv").write_text(f"question,A,B,C,answer\n{rows}Broken?,x,y,z,\n")
    with ChatServer() as server:
        printed = run(server, "--data", "q.csv", "--skip-bad-rows", "--history-pool", 4, "--dry-run")
    assert "skipped 1 malformed row" in printed and "independent block(s)" in printed
    assert "never differed" not in printed and "ranked by" not in printed


@pytest.mark.parametrize("ignore_n", [False, True])
def test_after_a_pilot_the_cost_is_predicted_within_15_percent(ignore_n):
    flags = "--samples", 2, "--agent", "plain,reflection"
    with Billing(policy="conformist", ignore_n=ignore_n) as server:
        printed = run(server, *flags, "--pilot", 15, limit=90)
        server.bill.clear()
        run(server, *flags, "--pilot", 15, limit=90)
        assert not server.bill and not Path("run/manifest.json").exists()
        run(server, *flags, limit=90)
    assert float(re.search(r"will cost about \$([\d.]+\d)\.", printed)[1]) == pytest.approx(sum(server.bill), rel=0.15)
    assert requests_in(printed) == [pytest.approx(len(server.bill), rel=0.05)]
    assert f"which cost ${sum(server.bill):,.2f}" in report_of(Path("run"))
    code, printed = kairos_command("leaderboard", ".", "--out", "board.md")
    assert (code, printed.count("row(s)")) == (0, 1)


def test_max_cost_stops_below_the_cap_and_the_same_command_goes_on_without_paying_twice():
    with Billing() as server:
        flags = "--model", "openai:test", "--base-url", server.url, "--price", PRICE, "--limit", 12, "--out", "run"
        spent = []
        while (ended := kairos_command("run", *flags, "--max-cost", 3))[0] == 3:
            assert "--max-cost 3" in ended[1] and "which cost $" in ended[1]
            spent.append(sum(server.bill) - sum(spent))
    assert ended[0] == 0 and len(spent) > 1 and max(spent) <= 3 and not server.repeats
    assert manifest_of(Path("run"))["usage"]["requests"] == len(server.bill)


def test_a_stage_of_dearer_requests_does_not_begin_with_many_at_once():
    class Slow(Billing):
        def reply(self, body, attempt):
            time.sleep(0.05)  # So that requests overlap wherever they may.
            return super().reply(body, attempt)

    with Slow() as server:
        run(server, "--max-cost", 3, "--concurrency", 32, code=3)
    assert 2 < sum(server.bill) <= 3


def test_one_cap_covers_all_the_models_of_a_sweep():
    with Billing() as server:
        models = {name: {"model": f"openai:{name}", "price": PRICE} for name in "abc"}
        settings = {"base_url": server.url, "limit": 12, "concurrency": 2}
        Path("grid.yaml").write_text(
            str({"models": models, "runs": {"r": {"protocol": "kairos"}}, "settings": settings})
        )
        code, printed = kairos_command("sweep", "grid.yaml", "--max-cost", 3)
    assert code == 3 and 2 < sum(server.bill) <= 3, printed


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--max-cost 1", "needs the price of test"), ("--price 0,5", "as in 0.25/2"), ("--price 1,5/2,5", "as in 0.25/2")],
)
def test_a_cap_without_a_price_and_a_doubtful_price_are_refused(flags, message):
    with ChatServer() as server:
        code, printed = kairos_command("run", "--model", "openai:test", "--base-url", server.url, *flags.split())
    assert (code, server.probes) == (2, 0) and message in printed


def test_a_hosted_model_has_its_list_price_and_a_namesake_elsewhere_has_none():
    assert Price.listed("gpt-4o-2024-08-06", "https://api.openai.com/v1") == (2.5, 10)
    assert Price.listed("gpt-4o-2024-08-06", "https://llm.example.org/v1") is None
