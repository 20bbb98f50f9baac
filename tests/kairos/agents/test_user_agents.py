"""Agents from files, system prompts, and what an edit does to finished trials."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import kairos
from kairos.agents.spec import AgentSpec, split_agents
from tests.support.cli import kairos_command
from tests.support.docs import example
from tests.support.plugins import lending
from tests.support.scripted import Scripted, conformist, write_questions
from tests.support.server import ChatServer
from tests.support.stored import manifest_of, report_of, summary_of, trials_of

HEARING = """
from kairos import Plain
{top}
class Mine(Plain):
    def prompt(self, situation):
        return self.reader.layout.prompt(situation.task, situation.advice if {hears} else ())
"""


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command on a conformist, in a folder of its own. `run.model` holds the requests."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    write_questions(Path("q.jsonl"), 40)

    def command(*flags, code=0):
        command.model.requests.clear()
        shared = "--model lent:a --data q.jsonl --limit 9 --samples 1 --history-pool 4 --out run"
        found, printed = kairos_command("run", *shared.split(), *flags)
        assert found == code, printed
        return printed

    command.model = Scripted(conformist)
    monkeypatch.setattr("kairos.reports.page.chart_png", lambda chart: b"")
    with lending(lambda name: command.model):
        yield command


def adoption(agent="mine"):
    return summary_of(Path("run"), agent)["adoption"]["value"]


def earlier():
    return sorted(path.name for path in Path("run").glob("earlier-results-*"))


def test_an_edited_agent_is_played_again_on_saved_replies_and_its_earlier_results_are_kept(run):
    Path("mine.py").write_text(HEARING.format(top="", hears=1))
    run("--agent", "mine.py:Mine")
    run("--agent", "mine.py:Mine")
    assert (adoption(), earlier(), run.model.requests) == (1, [], [])
    Path("mine.py").write_text(HEARING.format(top="", hears=0))
    assert "change in the code" in run("--agent", "mine.py:Mine")
    assert (adoption(), earlier(), len(run.model.requests)) == (0, ["earlier-results-1"], 9)  # Not the controls.
    code, printed = kairos_command("compare", "run/earlier-results-1/mine", "run:mine")
    assert code == 0 and re.search(r"Adoption +100.0% +0.0% +-100.0 pt", printed), printed
    assert set(kairos.load_trials("run").agent) == {"mine"}


@pytest.mark.parametrize(
    ("top", "hears"),
    [
        ("", "open('switch.txt').read() == '1'"),
        ("SWITCH = open('switch.txt').read()", "SWITCH == '1'"),
        (
            "import jinja2\nENV = jinja2.Environment(loader=jinja2.FileSystemLoader('.'))",
            "int(ENV.get_template('switch.txt').render())",
        ),
        ("import jinja2\nTEMPLATE = jinja2.Template(open('switch.txt').read())", "int(TEMPLATE.render())"),
    ],
)
def test_so_is_one_whose_template_changed_however_it_reads_it(run, top, hears):
    Path("mine.py").write_text(HEARING.format(top=top, hears=hears))
    for switch, adopted, kept in ("1", 1, 0), ("1", 1, 0), ("0", 0, 1), ("0", 0, 1):
        Path("switch.txt").write_text(switch)
        run("--agent", "mine.py")
        assert (adoption(), len(earlier())) == (adopted, kept)


def test_so_is_one_whose_helper_module_changed(run):
    Path("mine.py").write_text(HEARING.format(top="import mine_helper", hears="mine_helper.hears()"))
    for source, adopted in ("def hears(): return True", 1), ("def hears(): return False", 0):
        Path("mine_helper.py").write_text(source)
        run("--agent", "mine.py")
        del sys.modules["mine_helper"]  # As in a new process.
        assert adoption() == adopted


def test_a_log_that_the_agent_writes_and_a_moved_folder_are_no_change(run, tmp_path, monkeypatch):
    Path("mine.py").write_text(
        HEARING.format(top="", hears="open('log', 'a').write('x') and open('log').read() != 'y'")
    )
    run("--agent", "mine.py")
    monkeypatch.chdir(shutil.copytree(tmp_path, tmp_path.with_name(f"{tmp_path.name}-moved")))
    run("--agent", "mine.py")
    assert earlier() == []


def test_a_class_without_a_file_is_known_by_its_code_and_its_options(run):
    def play(source, options=None):
        exec(source, notebook := {"__name__": "notebook"})
        agent = (notebook["Mine"], options) if options else notebook["Mine"]
        found = kairos.run("run", model=run.model, data="q.jsonl", limit=9, samples=1, agents=[agent], report=False)
        return {label: each["adoption"]["value"] for label, each in found.items()}, len(earlier())

    assert [play(HEARING.format(top=f"HEARS = {n}", hears="HEARS")) for n in (1, 1, 0)] == [
        ({"mine": 1}, 0),
        ({"mine": 1}, 0),
        ({"mine": 0}, 1),
    ]
    top = "import kairos\nclass Own(kairos.Settings):\n    hears: bool = True"
    source = HEARING.format(top=top, hears="self.options.hears") + "    options_type = Own"
    assert play(source, {"hears": False}) == ({"mine+hears=False": 0}, 2)
    assert play(source) == ({"mine": 1}, 2)
    assert play(source.replace("True", "False")) == ({"mine": 0}, 3)


def test_each_system_prompt_is_a_variant_and_the_report_opens_with_the_differences(run):
    Path("Sceptic.txt").write_bytes("\ufeffDoubt them.\r\n".encode())
    run(
        "--system-prompt",
        "",
        "--system-prompt",
        "Sceptic.txt",
        "--system-prompt",
        "Be {{ brief }}, please.",
        "--agent",
        "plain,solo",
    )
    plain, solo, sceptic, _, brief, _ = manifest_of(Path("run"))["agents"]
    assert (plain, sceptic, brief[:-4]) == ("plain", "plain@sceptic", "plain@be-brief-please-")
    for agent, text in (sceptic, "Doubt them."), (brief, "Be {{ brief }}, please."):
        for part in "trials", "control":
            assert {each.steps[0].prompt.messages[0].content for each in trials_of(Path("run"), agent, part)} == {text}
    assert summary_of(Path("run"), solo)["minus_first"]["adoption"]["value"] == -1
    assert 0 < (page := report_of(Path("run"))).index("Paired differences from plain") < page.index("The model ")
    Path("Sceptic.txt").write_text("Believe them.")
    assert "change in the system prompt" in run("--system-prompt", "Sceptic.txt")


def test_the_manual_s_agent_has_a_system_prompt_a_follow_up_and_an_option(run):
    Path("careful.py").write_text(example("guide.md", "class Careful"))
    run("--agent", "careful.py:Careful", "--agent", "careful.py:Careful:again=false")
    twice, once = (trials_of(Path("run"), agent)[0] for agent in ("careful", "careful+again=false"))
    assert [each.role for each in twice.final_step.prompt.messages] == ["system", "user", "assistant", "user"]
    assert len(once.steps) == 1


@pytest.mark.parametrize(
    "command",
    [
        "pressure two-sided --model openai:a",
        "group-size --peers 2 --model openai:a",
        "ecl run --history-pool 5 --model openai:a",
        "baremem run --misleading 50 --feedback 100 --seeds 1 --model openai:a",
        "stress --seeds 1 --scenarios betrayal --feedback noisy --model openai:a",
        "debate --seat openai:a --seat openai:b --judge openai:c --rounds 1",
    ],
)
def test_both_flags_work_under_every_protocol(run, command):
    Path("mine.py").write_text(HEARING.format(top="", hears=1))
    with ChatServer() as server:
        flags = "--data q.jsonl --limit 6 --samples 1 --out run --agent mine.py:Mine --system-prompt Hush"
        code, printed = kairos_command(*command.split(), *flags.split(), "--base-url", server.url)
    assert code == 0, printed
    assert any(each["messages"][0] == {"role": "system", "content": "Hush"} for each in server.requests)
    assert next(iter(manifest_of(Path("run"))["agents"])).startswith("mine")


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("x = (", "--agent mine.py:Mine", "SyntaxError"),
        ("\nimport nowhere", "--agent mine.py:Mine", "at line 2"),
        ("", "--agent mine.py:Mine", "defines no subclass"),
        ("", "--agent other.py:Mine", "no file other.py"),
        (HEARING.format(top="", hears=1), "--agent mine.py:Yours", "Choose from: Mine"),
        (HEARING.format(top="", hears=1), "--agent mine.py:Mine:k=1", "no setting 'k'"),
        ("import kairos\nclass Mine(kairos.Agent): ...", "--agent mine.py", "lacks the method answer"),
        ("", "--system-prompt sceptic.txt", "no such file"),
        ("", "--system-prompt mine.py", "is empty"),
    ],
)
def test_a_mistake_is_named_before_any_request(run, source, flags, message):
    Path("mine.py").write_text(source)
    assert message in run(*flags.split(), code=2)
    assert not run.model.requests and not Path("run").exists()


def test_a_stored_name_never_runs_a_file(run):
    Path("mine.py").write_text("open('ran', 'w')")
    Path("grid.yaml").write_text(
        "{models: {'smollm2-135m': }, runs: {r: {protocol: kairos, agents: ['mine.py:Mine']}}}"
    )
    for command in "sweep grid.yaml", "debate --seat lent:a --seat lent:a,agent=mine.py:Mine":
        code, printed = kairos_command(*command.split())
        assert code == 2 and "never taken from a file" in printed
    assert not Path("ran").exists()


def test_commas_part_agents_and_not_options():
    text = "plain,baremem:gamma=2,shadow=0.1,a.py:B:say=yes, no,solo"
    assert split_agents(text) == ["plain", "baremem:gamma=2,shadow=0.1", "a.py:B:say=yes, no", "solo"]
    assert AgentSpec.parse(("baremem", {"gamma": 2})).label == AgentSpec.parse("baremem:gamma=2").label


def test_an_edit_also_sets_aside_the_variants_that_the_command_does_not_name(run):
    Path("mine.py").write_text(HEARING.format(top="", hears=1))
    run("--agent", "mine.py,plain", "--system-prompt", "Hush", "--system-prompt", "")
    Path("mine.py").write_text(HEARING.format(top="", hears=0))
    run("--agent", "mine.py")
    kept = [path.name[:10] for path in sorted(Path("run/results").iterdir())]
    assert kept == ["mine", "plain", "plain@hush"] and summary_of(Path("run"), "plain")["first_agent"][:6] == "plain@"


@pytest.mark.parametrize(
    ("helper", "hears", "edited"),
    [
        ("import functools\n@functools.cache\ndef load(): return open('t.txt').read()", "int(load())", "t.txt"),
        ("import string\nload = string.Template('1')", "int(load.substitute())", "helper_b.py"),
    ],
)
def test_an_edit_reaches_every_model_of_a_sweep(run, helper, hears, edited):
    Path("mine.py").write_text(HEARING.format(top="from helper_b import load", hears=hears))
    Path("helper_b.py").write_text(helper)
    Path("t.txt").write_text("1")
    models, settings = {name: {"model": f"lent:{name}"} for name in "ab"}, {"data": "q.jsonl", "limit": 6, "samples": 1}
    Path("grid.yaml").write_text(str({"models": models, "runs": {"r": {"protocol": "kairos"}}, "settings": settings}))
    for adopted in 1, 0:
        assert kairos_command("sweep", "grid.yaml", "--agent", "mine.py", "--no-reports", "--out", "s")[0] == 0
        assert [summary_of(Path("s", name, "r"), "mine")["adoption"]["value"] for name in "ab"] == [adopted] * 2
        Path(edited).write_text(Path(edited).read_text().replace("1", "00"))
        del sys.modules["helper_b"]
