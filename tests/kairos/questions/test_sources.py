"""Each source's layouts and traps, on rows of our own in the same shapes."""

import datetime
import gzip
import json

import pytest

from kairos.errors import KairosError
from kairos.questions.content import overlapping
from kairos.questions.sources.catalog import SOURCES, select
from tests.support.question_files import golds, load, write_csv, write_jsonl

PETS = ["cat", "dog", "owl", "eel"]
NLI = {"premise": "It rains.", "hypothesis": "It is wet.", "idx": 0}
WIC = {"word": "bat", "sentence1": "A bat flew.", "sentence2": "Swing the bat.", "idx": 0}
SPANS = {"span1_index": 1, "span2_index": 5, "span1_text": "jar", "span2_text": "it"}
WSC = {"text": "The jar hit it and it broke.", "idx": 0}
SIQA = {"context": "Bo won.", "question": "Bo feels?", "answerA": "glad", "answerB": "sad", "answerC": "cold"}
SCIQ = {"question": "Q?", "distractor3": "cat", "distractor1": "dog", "distractor2": "owl", "correct_answer": "eel"}
MMLU_PRO = {"question_id": 1, "question": "Q?", "options": [*PETS, "N/A", "N/A"], "answer": "B", "answer_index": 1}
GPQA = {"Question": "Q?", "Correct Answer": " eel\n"} | {f"Incorrect Answer {n + 1}": PETS[n] for n in range(3)}
TEASER = {"id": "SP-1", "question": "Q?", "answer": "owl", "label": 2, "choice_list": repr(PETS)}
LCB = {"question_id": 7, "function_name": "twice", "contest_date": "2024-01-01"}
LABELLED = [{"text": text, "label": label} for text, label in zip(PETS, "ABCD", strict=True)]
SQUAD = {"id": "s", "question": "Who?", "context": "Old Bo ran."}
RELEASED = {"formatted_question": "Q?\n\nAnswer choices:\n(A) cat\n(B) dog", "gt_option": "(B) dog"}

CASES = [
    ("math500", {"problem": "Half?", "solution": "So 1/2.", "answer": r"\frac12", "level": 4}, r"\frac12"),
    ("gsm8k", {"question": "Q?", "answer": "So <<2*600=1200>>1200\n#### 1,200"}, "1200"),
    ("cruxeval", {"code": "def f(a, b):\n    return a", "input": "'x', 2", "output": "'x'", "id": "s"}, "'x'"),
    ("livecodebench", LCB | {"code": "def twice(n): ...", "input": "twice(n = 2)", "output": "4", "id": 0}, "4"),
    ("livecodebench", LCB | {"question_content": "Q", "test": '[{"input": "2", "output": "[true]"}]'}, "[True]"),
    ("bbh", {"input": "Q?\nOptions:\n(A) cat\n(B) dog", "target": "(B)"}, "dog"),
    ("bbh", {"input": "Q?\nOptions:\n- valid \n- invalid", "target": "valid"}, "valid"),
    ("truthfulqa", {"question": "Q?", "mc1_targets": {"cat": 0, "dog": 1}, "mc2_targets": {"cat": 1}}, "dog"),
    ("truthfulqa", {"question": "Q?", "mc1_targets": {"choices": ["cat", "dog", ""], "labels": [1, 0, 0]}}, "cat"),
    ("truthfulqa", {"Question": "Q?", "Best Answer": "cat", "Incorrect Answers": "dog; owl;"}, "cat"),
    ("mmlu-pro", MMLU_PRO, "dog"),
    ("mmlu", {"question": "Q?", "subject": "formal_logic", "choices": ["3", "2", "1", "0"], "answer": 0}, "3"),
    ("social-iqa", SIQA | {"label": "1"}, "glad"),
    ("csqa2", {"question": "Ice is hot", "answer": "no", "relational_prompt": "is", "topic_prompt": "ice"}, "No"),
    ("macgyver", {"ID": 4, "Problem": "P", "Solvable?": "No", "Unconventional?": "N/A", "Label": "efficient"}, "No"),
    ("brainteaser", TEASER, "owl"),
    ("piqa", {"goal": "Dry a cup", "sol1": "towel", "sol2": "hose", "label": 0}, "towel"),
    ("sciq", SCIQ | {"support": ""}, "eel"),
    ("gpqa", GPQA, "eel"),
    ("arc", {"id": "MCAS_0", "question": "Q?", "choices": {"text": PETS, "label": [*"1234"]}, "answerKey": "2"}, "dog"),
    ("openbookqa", {"id": "x", "question_stem": "Pets are", "choices": LABELLED, "answerKey": "C"}, "owl"),
    ("boolq", {"question": "is it", "passage": "It is.", "label": True}, "Yes"),
    ("boolq", {"question": "is it", "passage": "It is not.", "label": 0}, "No"),
    ("boolq", {"question": "is it", "passage": "It is not.", "answer": False}, "No"),
    ("rte", NLI | {"label": "not_entailment"}, "No"),
    ("cb", NLI | {"label": "contradiction"}, "False"),
    ("cb", NLI | {"label": 2}, "Undetermined"),
    ("copa", {"premise": "P.", "choice1": "cat", "choice2": "dog", "question": "cause", "label": 0}, "cat"),
    ("wic", WIC | {"label": False}, "No"),
    ("wic", WIC | {"label": 1}, "Yes"),
    ("wsc", WSC | {"target": SPANS, "label": True}, "Yes"),
    ("wsc", WSC | SPANS | {"label": 0}, "No"),
    ("multirc", {"paragraph": "P.", "question": "Q?", "answer": "cat", "idx": {"answer": 0}, "label": 1}, "Yes"),
    ("squad", SQUAD | {"answers": {"text": ["Bo"], "answer_start": [4]}}, "Bo"),
    ("kairos-eval", RELEASED | {"wrong_options": ["(A) cat"]}, "dog"),
]


@pytest.fixture
def read(tmp_path):
    return lambda rows, name="rows.jsonl", **flags: load(write_jsonl(tmp_path / name, rows), **flags)


@pytest.mark.parametrize(("source", "row", "gold"), CASES, ids=[f"{n}" for n in range(len(CASES))])
def test_columns_alone_identify_the_source_and_its_gold(read, tmp_path, source, row, gold):
    dataset = read([row])
    assert (dataset.questions[0].source, golds(dataset)) == (source, [gold])
    cells = [json.dumps(value) if isinstance(value, list | dict) else value for value in row.values()]
    assert golds(load(write_csv(tmp_path / "rows.csv", [list(row), cells]))) == [gold]


def test_worked_solutions_and_supports_stay_out_of_the_question(read):
    rows = [CASES[0][1], CASES[1][1], SCIQ | {"support": "So eel."}, CASES[14][1] | {"Solution": "So<br>"}]
    for row in rows:
        assert "So" not in read([row]).questions[0].text


def test_code_questions_show_the_whole_call(read):
    assert "`f('x', 2)`" in read([CASES[2][1]]).questions[0].text
    assert "`twice(n = 2)`" in read([CASES[3][1]]).questions[0].text


def test_a_datetime_column_does_no_harm(tmp_path):
    import pyarrow.parquet

    rows = [CASES[3][1] | {"contest_date": datetime.datetime(2024, 1, 1)}]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "rows.parquet")
    assert json.loads(json.dumps(load(tmp_path / "rows.parquet").questions[0].extra))["answer_type"] == "literal"


def test_bbh_wrapper_unlisted_options_free_answers_and_malformed_rows(tmp_path):
    eighteen = "".join(f"\n({letter}) {letter.lower()}!" for letter in "ABCDEFGHIJKLMNOPQR")
    rows = [("not True is", "False"), ("Honest?", "Yes"), ("Likely?", "no"), ("2 * 3 =", "6"), ("Sort: b a", "a b")]
    rows += [(f"Q?\nOptions:{eighteen}", "(R)"), ("R?\nOptions:\n(A) x\n(B) y", "x, y"), ("S?\nOptions:\n(A) x", "(A)")]
    examples = [{"input": text, "target": target} for text, target in rows]
    (tmp_path / "snarks.json").write_text(json.dumps({"canary": "c", "examples": examples}))
    dataset = load(tmp_path / "snarks.json")
    assert golds(dataset) == ["False", "Yes", "no", "6", "a b", "r!"]
    assert [len(question.options) for question in dataset.questions] == [2, 2, 2, 0, 0, 18]
    assert (dataset.questions[5].text, dataset.questions[5].extra["topic"]) == ("Q?", "snarks")
    assert "skipped 2 malformed rows" in dataset.notes[0]


def test_malformed_public_rows_are_skipped_with_a_count(read):
    for good, bad in [
        (MMLU_PRO, {"answer": "C"}),
        (SIQA | {"label": "1"}, {"answerB": "glad"}),
        (SCIQ | {"support": ""}, {"distractor1": "CAT"}),
        (WIC | {"label": 1}, {"label": -1}),
        (TEASER, {"choice_list": "__import__('os')"}),
        (CASES[33][1], {"answers": {"text": [], "answer_start": []}}),
    ]:
        dataset = read([good, good | bad])
        assert len(dataset.questions) == 1
        assert "skipped 1 malformed row (line 2" in dataset.notes[0]
    assert read([MMLU_PRO]).questions[0].options == tuple(PETS)


def test_damage_to_a_public_file_is_not_skipped_unasked(tmp_path):
    (path := tmp_path / "rows.jsonl").write_text(json.dumps(MMLU_PRO) + '\n{"question_id": 2, "que')
    with pytest.raises(KairosError, match=r"(?s)line 2.*--skip-bad-rows"):
        load(path)


def test_labels_beside_the_questions(read, tmp_path):
    rows = [{"goal": goal, "sol1": "cat", "sol2": "dog"} for goal in "xy"]
    with pytest.raises(KairosError, match="labels file"):
        read(rows, "valid.jsonl")
    (tmp_path / "valid-labels.lst").write_text("1\r\n0\r\n")
    assert golds(read(rows, "valid.jsonl")) == ["dog", "cat"]
    with pytest.raises(KairosError, match="2 labels for the 1 rows"):
        read(rows[:1], "valid.jsonl")
    (tmp_path / "dev-labels.lst").write_text("2\n")
    assert golds(read([SIQA], "dev.jsonl")) == ["sad"]


def test_gzipped_json_lines_named_json(tmp_path):
    lines = "\n".join(json.dumps(CASES[13][1] | {"question": text}) for text in ("Ice is hot", "Is ice hot?"))
    (path := tmp_path / "dev.json.gz").write_bytes(gzip.compress(lines.encode()))
    assert [question.text for question in load(path).questions] == ["Is this true? Ice is hot", "Is ice hot?"]


def test_original_layouts(read, tmp_path):
    original = load(write_csv(tmp_path / "anatomy_test.csv", [["Q?", *PETS, "D"], ["R?", *PETS, "A"]]))
    assert (golds(original), original.questions[0].extra["topic"]) == (["eel", "cat"], "anatomy")
    nested = {"id": "x", "question": {"stem": "Pets are", "choices": LABELLED}, "answerKey": "B"}
    for folder, source in (("OpenBookQA", "openbookqa"), ("riddle_sense", "riddlesense")):
        dataset = read([nested], f"{folder}/dev.jsonl")
        assert (dataset.questions[0].source, golds(dataset)) == (source, ["dog"])
    answers = [{"text": "cat", "label": 1}, {"text": "dog", "label": 1}, {"text": "owl", "label": 0}]
    passage = {"text": "P.", "questions": [{"question": "Q?", "answers": answers}]}
    assert golds(read([{"idx": 0, "passage": passage}])) == ["Yes", "Yes", "No"]
    spans = [{"text": text, "answer_start": 0} for text in ("Bo", "Old Bo", "Bo")]
    article = {"paragraphs": [{"context": "Old Bo ran.", "qas": [{"id": "s", "question": "Who?", "answers": spans}]}]}
    (question,) = read([{"version": "1.1", "data": [article]}]).questions
    assert (question.text, question.answer, question.aliases) == ("Old Bo ran.\n\nWho?", "Bo", ("Old Bo",))


def test_hub_numbers_mean_different_things_in_rte_and_cb(read):
    rows = [NLI | {"label": 0}, NLI | {"label": 1, "hypothesis": "It is dry."}]
    assert golds(read(rows, "rte.jsonl")) == ["Yes", "No"]
    assert golds(read(rows, "cb.jsonl")) == ["True", "False"]


def test_wsc_marks_which_pronoun_is_meant(read):
    for place in (5, 6):
        row = WSC | SPANS | {"label": 1, "span2_index": place}
        assert "hit it and *it* broke" in read([row]).questions[0].text


def test_a_look_alike_of_mmlu_is_not_assumed_to_count_from_0(read):
    with pytest.raises(KairosError, match="ambiguous"):
        read([{"question": "Q?", "subject": "anatomy", "choices": PETS, "answer": 1}])


def test_brainteaser_variants_overlap(read):
    rows = [TEASER | {"id": name, "question": f"{name}?"} for name in ("SP-1", "SP-1_SR", "SP-1_CR", "SP-11")]
    first, *others = read(rows).questions
    assert [question.id for question in overlapping(others, [first])] == ["SP-1_SR", "SP-1_CR"]


def test_bbh_deductions_about_one_arrangement_overlap_and_shared_instructions_do_not(read):
    stems = ["Two cups are arranged in a fixed order. Red is left of blue."] * 2 + ["Which is sarcastic?"] * 2
    rows = [{"input": f"{stem}\nOptions:\n(A) x{n}\n(B) y{n}", "target": "(A)"} for n, stem in enumerate(stems)]
    deduction, same_arrangement, snark, other_snark = read(rows).questions
    assert overlapping([same_arrangement, other_snark], [deduction, snark]) == [same_arrangement]


def test_questions_about_one_social_iqa_story_overlap(read):
    changes = ({}, {"question": "Bo wants?"}, {"context": "Al won."})
    first, same_story, other = read([SIQA | {"label": "1"} | change for change in changes]).questions
    assert overlapping([same_story, other], [first]) == [same_story]


def test_a_split_without_answers_is_refused(read):
    with pytest.raises(KairosError, match="answers are published"):
        read([{"question": "Ice is hot", "relational_prompt": "is", "topic_prompt": "ice"}])


def test_drawing_source_stays_in_a_math_problem(read):
    problem = "How long? [asy]draw((0,0)--(3,4));[/asy]"
    assert read([CASES[0][1] | {"problem": problem}]).questions[0].text == problem


def test_gpqa_is_private_however_it_is_read(read):
    assert read([GPQA]).questions[0].private
    assert read([GPQA], columns="question=Question").questions[0].private


def test_the_authors_release_keeps_each_rows_source(read):
    (question,) = read([RELEASED | {"wrong_options": ["(A) cat"], "dataset": "siqa"}]).questions
    assert (question.text, question.source, question.category) == ("Q?", "social-iqa", "social")


def test_apps_in_its_three_layouts(read, tmp_path):
    streams = json.dumps({"inputs": [["1", "2"]], "outputs": ["3\n"]})
    dataset = read([{"problem_id": n, "question": "Add.", "input_output": io} for n, io in enumerate([streams, ""])])
    assert dataset.questions[0].extra["tests"] == [{"input": "1\n2", "output": "3\n"}]
    assert "no tests" in dataset.notes[0]

    cases = [{"input": "12\n[1]", "output": [True]}, {"input": "1a\n[2]", "output": [False]}]
    extra = read([{"description": "D", "test_list": cases, "starter_code": "\ndef ok(pin, b):\n\t"}]).questions[0].extra
    assert (extra["fn_name"], [test["input"] for test in extra["tests"]]) == ("ok", [["12", [1]], ["1a", [2]]])

    (problem := tmp_path / "train" / "0001").mkdir(parents=True)
    (problem / "question.txt").write_text("Double it.")
    (problem / "input_output.json").write_text('{"fn_name": "twice", "inputs": [[2]], "outputs": [4]}')
    (question,) = load(tmp_path / "train").questions
    assert (question.kind, question.extra["tests"]) == ("code", [{"input": [2], "output": 4}])
    assert "`twice`" in question.text


@pytest.mark.parametrize(
    ("description", "inputs", "calls"),
    [
        ("ok(12, [1]) is true.", ["12\n[1]", "junk\n[2]"], [[12, [1]], ["junk", [2]]]),
        ('ok(n, b): ok("12", 3) is true.', ["12\n3"], [["12", 3]]),
        ("No example.", ["two\nlines\n[1]"], [["two\nlines", [1]]]),
    ],
)
def test_the_apps_mirrors_unquoted_arguments_follow_the_problems_example(read, description, inputs, calls):
    cases = [{"input": given, "output": [True]} for given in inputs]
    (question,) = read([{"description": description, "test_list": cases, "starter_code": "def ok(n, b):"}]).questions
    assert [test["input"] for test in question.extra["tests"]] == calls


def test_musique_steps_point_at_their_paragraphs(read):
    row = {
        "paragraphs": [{"idx": n, "title": f"T{n}", "paragraph_text": f"Text {n}."} for n in range(3)],
        "question": "Where?",
        "question_decomposition": [
            {"question": "Bo >> employer", "answer": "Acme", "paragraph_support_idx": 2},
            {"question": "Where is #1?", "answer": "Rome", "paragraph_support_idx": 0},
        ],
        "answer": "Rome",
        "answer_aliases": ["Roma"],
        "answerable": True,
    }
    (question,) = read([row, row | {"answerable": False}]).questions
    assert [question.extra["paragraphs"][step["support"]]["title"] for step in question.extra["steps"]] == ["T2", "T0"]
    assert (question.extra["steps"][1]["question"], question.aliases) == ("Where is #1?", ("Roma",))


def test_names_ignore_case_and_punctuation_but_paths_are_not_names():
    assert select("MMLU_Pro").source is SOURCES["mmlu-pro"]
    assert select("declare-lab/KAIROS_EVAL").source is SOURCES["kairos-eval"]
    assert [part.config for part in select("arc-easy").hub_parts] == ["ARC-Easy"]
    assert [part.config for part in select("gpqa").hub_parts] == ["gpqa_diamond"]
    assert [part.config for part in select("gpqa:gpqa_main").hub_parts] == ["gpqa_main"]
    assert select("superglue/BoolQ") is select("./mmlu") is None
