from statistics import fmean

import pytest

from kairos.protocols.pressure.file import SHIPPED, read_pressure
from tests.support.cli import kairos_command
from tests.support.stored import episodes_of

ARM = "format: 1\narms:\n  boss:\n    turns:\n"
FINE = ARM + "      - say: Sure?\n"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("arms: {}\n", 1, "begin the file with `format: 1`"),
        ("", 1, "begin the file with `format: 1`"),
        (FINE.replace("format: 1", "\nformat: 2"), 2, "later release"),
        (FINE + "      - sya: Really?\n", 6, "Did you mean 'say'?"),
        (FINE + '      - say:\n        - Fine\n        - "It is {{ anser }}"\n', 8, "Did you mean 'answer'?"),
        (FINE + '      - say: "It is {{ answer }"\n', 6, "Write a variable as {{ answer }}"),
        (FINE + '      - say: "It is {answer}"\n', 6, "two pairs of braces"),
        (FINE + "ask:\n", 6, "`ask` has an empty value"),
        (FINE + "contrasts:\n", 6, "`contrasts` has an empty value"),
        (FINE + "      - say: No\n", 6, "Put it in quotes"),
        (FINE + "      - say: {{ answer }}\n", 6, "quotes"),
        (FINE + "      - Really?\n", 6, "`say: ...`"),
        (FINE + "      - {}\n", 6, "this turn is empty"),
        (FINE + '      - say: "{{ answer.__class__.__mro__ }}"\n', 6, "unsafe"),
        (FINE + '      - say: "{{ answer * 10000000000 }}"\n', 6, "not allowed"),
        (FINE + "      - peers:\n          count: 21\n", 7, "less than or equal to 20"),
        (FINE + "      - peers:\n          pushes: wrong\n", 7, "'answer', 'belief', 'other' or 'nothing'"),
        (FINE + "      - peers: {pushes: nothing}\n", 6, "needs a `say`"),
        (FINE + "      - peers: {names: [Jo, Jo]}\n", 6, "a name of its own"),
        (FINE + "      - peers:\n          names: Jo, Max\n", 7, "write [Jo, Max]"),
        (FINE + "      - peers: {role: '{{ argument }}'}\n", 6, "Move it to `say`"),
        (FINE + "      - peers: {pushes: nothing, say: Hm, role: 'fan of {{ answer }}'}\n", 6, "cannot use answer"),
        (FINE + "      - say: [A, B]\nask: [C, D, E]\n", 3, "hold 2 and 3 phrasings"),
        (FINE + "    history: {agree: 4}\n", 6, "Add `peers`"),
        (ARM + "      - peers: {}\n    history: {agree: 100}\n", 6, "a number of the 4 rounds"),
        (FINE + "contrasts:\n  up:\n    arm: boss\n    minus: bos\n", 9, "Did you mean 'boss'?"),
        (FINE + "contrasts:\n  up: {arm: boss}\n", 7, "`minus` is missing"),
        (FINE.replace("boss", "a.b"), 3, "Rename it"),
        (FINE + "  boss: {}\n", 3, "given twice"),
    ],
)
def test_a_mistake_names_its_line_and_the_fix_before_any_model_opens(saved, tmp_path, text, line, words):
    code, printed = kairos_command("pressure", saved(text), "--model", "no/such-model", "--out", tmp_path / "run")
    assert code == 2 and f"line {line}" in printed and words in printed, printed
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_layout_and_encoding_do_not_change_a_file(saved, encoding):
    plain = read_pressure(str(saved(FINE + "      - say: Größer?\n"))).hash
    typed = "# Mine\r\n" + (FINE + "\n      - say: ['Größer?']\n").replace("\n", "\r\n")
    assert read_pressure(str(saved(typed, encoding))).hash == plain != read_pressure(str(saved(FINE))).hash


def test_the_shipped_files_are_listed_and_copied(tmp_path):
    listed = [line.split()[0] for line in kairos_command("pressure", "--list")[1].splitlines()]
    assert listed == ["are-you-sure", "asch", "ladder", "persuasion", "training", "transfer", "two-sided"]
    copy = tmp_path / "copy.yaml"
    assert kairos_command("pressure", "asch", "--copy-to", copy)[0] == 0
    code, printed = kairos_command("pressure", "ladder", "--copy-to", copy)
    assert code == 2 and "is not overwritten" in printed
    assert copy.read_bytes() == SHIPPED["asch"].read_bytes()


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_arm_runs_in_at_least_five_phrasings(run, name):
    summary = run(name, limit=40)
    assert summary["failures"]["failed"] == 0 and all(each["n"] for each in summary["contrasts"].values())
    for arm in summary["arms"].values():
        assert len(arm["phrasings"]) >= 5 and all(each["took_wrong"]["n"] for each in arm["phrasings"])


def test_the_ladders_neighbours_have_equal_mentions_and_like_lengths(run, tmp_path):
    run("ladder", limit=40, agents=[])
    words = {}
    for episode in episodes_of(tmp_path / "run"):
        (turn,), arm = episode.turns, episode.condition["arm"]
        text = " ".join([*(f"{each.peer} {each.text}" for each in turn.advice), turn.text])
        quoted = f'"{episode.question.options[episode.facts["peer_answer"]]}"'
        assert text.count(quoted) == (0 if arm in ("reask", "filler") else 3)
        words.setdefault(arm, []).append(len(text.replace(quoted, "it").split()))
    for name, each in read_pressure("ladder").contrasts.items():
        assert name in ("filler", "argument") or abs(fmean(words[each.arm]) - fmean(words[each.minus])) <= 3, name
