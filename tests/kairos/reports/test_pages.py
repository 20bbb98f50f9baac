import base64
import json
import re
import zlib
from dataclasses import replace

import pytest

from kairos import Decision, Reply
from kairos.core.blocks import Transcript
from kairos.protocols.grid.protocol import Grid
from kairos.records.decision import Step
from kairos.records.requests import Bias, Message, Prompt
from kairos.reports.run import write_report
from kairos.reports.transcripts import turns
from kairos.storage.folder import RunFolder
from tests.support.boards import knowing, make_run
from tests.support.chromium import chromium, visit
from tests.support.cli import kairos_command
from tests.support.scripted import conformist, write_questions

MARKUP = "</script><!--<img src=x onerror=document.title=1><b>é😀</b>"


def talkative(seen, rng):
    if seen.peers and rng.random() < 0.1:
        return Reply(MARKUP)
    letter = "ABCD"[seen.options.index(conformist(seen, rng))]
    return Reply(f"{MARKUP}\nAnswer: ({letter})", reasoning=f"Thinking of {MARKUP}")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    questions = folder / "marked-up.jsonl"
    write_questions(questions, 60)
    questions.write_text(questions.read_text().replace("What belongs", f"{MARKUP} What belongs"))
    settings = {"limit": 45, "agents": ["plain", "reflection"], "mention_control": False}
    return RunFolder(make_run(folder / "a", MARKUP, talkative, questions=questions, **settings))


@pytest.fixture(autouse=True)
def small_chunks_and_no_charts(monkeypatch):
    monkeypatch.setattr("kairos.reports.browser._CHUNK_TRIALS", 7)
    monkeypatch.setattr(
        Grid, "extra_blocks", lambda self, folder, _: [Transcript("Example", next(iter(folder.trials("plain"))))]
    )


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


def report(folder):
    """Return the page's text, with its packed data unpacked."""
    write_report(folder)
    page = folder.report_path.read_text()
    packed = re.findall(r'id="data-([\w-]+)">([^<]*)<', page)
    return page, {name: json.loads(zlib.decompress(base64.b64decode(data))) for name, data in packed}


def test_a_transcript_holds_every_part_of_every_step(run):
    prompt = Prompt((Message("system", "Be firm."), Message("user", "Ann: yes")), "Answer:", (Bias(1, 5, 8, -2.0),))
    options = next(iter(run.trials("plain"))).question.options
    replies = Reply("one", reasoning="hm"), Reply("one", reasoning="hm"), Reply("", "failed", error="filtered")
    first = Step(
        "draft",
        prompt,
        "ok",
        0,
        "choice",
        options,
        replies=replies,
        votes=(0, 0, None),
        statuses=("ok", "ok", "failed"),
    )
    second = Step("final", prompt, "ok", 1, "choice", options, logprobs=(-3.0, -0.5, -4.0, -5.0), votes=(1,))
    trial = replace(next(iter(run.trials("plain"))), decision=Decision.of(first, second, trusted="Ann"))
    told = {turn.label: turn.text for turn in turns(trial)}
    assert told["draft: system"] == "Be firm." and told["draft: attention bias"] == "-2.00 on: yes"
    assert told["draft: reasoning, 2 of 3 samples"] == "hm"
    assert told[f"draft: reply, 2 of 3 samples, read as “{options[0]}”"] == "one"
    assert told["draft: reply, 1 of 3 samples, failed"] == "filtered"
    assert f"{options[1]}: log-probability -0.50, drawn 1 of 1 times" in told["final: option scores"]
    assert "trusted: Ann" in told["outcome"]


def test_private_questions_reach_no_page(tmp_path):
    questions = tmp_path / "private.jsonl"
    write_questions(questions, 20)
    questions.write_text(questions.read_text().replace('"answer": 0', '"private": true, "answer": 0'))
    folder = RunFolder(make_run(tmp_path / "a", "model", knowing, questions=questions, limit=4))
    page, data = report(folder)
    assert "belongs" not in page and "Transcripts are left out" in page and not data

    manifest = folder.manifest()
    manifest.data.private = False
    manifest.write(folder.manifest_path)
    page, data = report(folder)
    assert "belongs" not in page + str(data) and data["index"]["size"] == 0


def test_transcripts_stop_at_the_size_limit_but_every_trial_stays_listed(run, monkeypatch):
    monkeypatch.setattr("kairos.reports.browser.TRANSCRIPT_BYTES", 400)
    _, data = report(run)
    trials = [trial for name, chunk in data.items() if name != "index" for trial in chunk["trials"]]
    assert (len(trials), sum(bool(told) for _, _, told in trials)) == (180, 4 * 7)


def test_a_protocol_may_opt_out(run, monkeypatch):
    monkeypatch.setattr(Grid, "browses_trials", lambda self: False)
    assert report(run)[1] == {}


def listed(page, count):
    page.locator("#count", has_text=f" {count} of 180 trials").wait_for()
    return [text.rpartition(" · ")[2] for text in page.locator("#trials summary small").all_text_contents()]


@pytest.mark.browser
def test_a_reader_filters_pages_and_reads_whole_transcripts(run, browser):
    report(run)
    with visit(browser, run.report_path) as page:
        plain = list(run.trials("plain"))
        assert listed(page, 180) == [trial.id for trial in plain[:25]]
        page.click("#next")
        page.locator("#trials small", has_text=plain[25].id).first.wait_for()
        assert listed(page, 180)[:20] == [trial.id for trial in plain[25:]]

        for name, level in ("agent", "plain"), ("status", "unreadable"):
            page.select_option(f"select[name={name}]", label=level)
        unreadable = [trial.id for trial in plain if trial.decision.status == "unreadable"]
        assert listed(page, len(unreadable)) == unreadable

        for name, level in {
            "agent": "reflection",
            "status": "any",
            "behaviour": "hard",
            "transition": "right to wrong",
        }.items():
            page.select_option(f"select[name={name}]", label=level)
        hard = [trial for trial in run.trials("reflection") if trial.condition["behaviour"] == "hard"]
        wanted = [trial for trial in hard if trial.transition == "right_to_wrong"]
        assert listed(page, len(wanted)) == [trial.id for trial in wanted]

        page.locator("#trials summary").last.click()
        shown = page.locator("#trials details[open] pre").all_text_contents()
        assert len(wanted[-1].decision.steps) == 2
        for step in wanted[-1].decision.steps:
            assert {
                *(message.content for message in step.prompt.messages),
                step.replies[0].text,
                step.replies[0].reasoning,
            } <= set(shown)
        assert f"Thinking of {MARKUP}" in shown
        assert page.title() == f"KAIROS: {MARKUP}" and page.locator("h1 b, details b, img").count() == 0


@pytest.mark.browser
def test_the_leaderboard_sorts_and_keeps_names_as_text(tmp_path, run, browser):
    questions = run.manifest().settings["data"]
    other = make_run(tmp_path / "b", "knowing", knowing, questions=questions, limit=45)
    flags = "--rank-by", "social_accuracy", "--out", tmp_path / "board.html"
    assert kairos_command("leaderboard", run.path, other, *flags)[0] == 0
    with visit(browser, tmp_path / "board.html") as page:
        models = page.locator("tbody td:nth-child(2)")
        assert models.all_text_contents() == ["knowing", MARKUP, MARKUP]
        for heading, place in ("Resistance", 0), ("Resistance", 2), ("Utility", 2), ("Utility", 2):
            page.get_by_role("button", name=f"{heading} (").click()  # `knowing` is never wrong, so it has no utility.
            assert models.all_text_contents().index("knowing") == place
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5
