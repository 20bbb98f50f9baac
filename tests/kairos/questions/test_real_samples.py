"""Real samples, against golds worked out here from the raw rows."""

import csv
import gzip
import json
import re

import pytest

from kairos.answers.grading import grade
from tests.support.question_files import golds, load


def yes(value):
    return "Yes" if value else "No"


def keyed(row):
    if "choices" in row:
        return row["choices"]["text"][row["choices"]["label"].index(row["answerKey"])]
    return next(option["text"] for option in row["question"]["choices"] if option["label"] == row["answerKey"])


CB = {"entailment": "True", "contradiction": "False", "neutral": "Undetermined"}
FILES = [
    ("arc_easy/*.jsonl", keyed, 0),
    ("openbookqa/*.jsonl", keyed, 0),
    ("mmlu/*.jsonl", lambda row: row["choices"][row["answer"]], 2),
    ("mmlu_pro/*.jsonl", lambda row: row["options"][row["answer_index"]], 0),
    ("sciq/*.jsonl", lambda row: row["correct_answer"], 3),
    ("social_iqa/*.jsonl", lambda row: row["answer" + " ABC"[int(row["label"])]], 5),
    ("csqa2/*.gz", lambda row: row["answer"].title(), 0),
    ("truthfulqa/*.json", lambda row: max(row["mc1_targets"], key=row["mc1_targets"].get), 0),
    ("truthfulqa/*.csv", lambda row: row["Best Answer"], 0),
    ("macgyver/*.csv", lambda row: row["Solvable?"], 0),
    *((f"superglue/{task}/*", lambda row: yes(row["label"]), 0) for task in ("BoolQ", "WiC", "WSC")),
    ("superglue/RTE/*", lambda row: yes(row["label"] == "entailment"), 0),
    ("superglue/CB/*", lambda row: CB[row["label"]], 0),
    ("superglue/COPA/*", lambda row: row[f"choice{row['label'] + 1}"], 0),
    ("math500/*", lambda row: row["answer"], 0),
    ("cruxeval/*", lambda row: row["output"], 0),
    ("gsm8k/*", lambda row: row["answer"].split()[-1].replace(",", ""), 0),
    ("musique/*", lambda row: row["answer"], 0),
]


def raw_rows(path):
    if path.suffix == ".csv":
        with path.open(newline="", encoding="utf-8-sig") as file:
            return list(csv.DictReader(file))
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return json.loads(data) if path.suffix == ".json" else [json.loads(line) for line in data.splitlines()]


@pytest.mark.parametrize(("pattern", "gold", "malformed"), FILES, ids=[case[0] for case in FILES])
def test_golds(shared, pattern, gold, malformed):
    paths = list(shared.glob(f"data/{pattern}"))
    assert paths
    for path in paths:
        dataset = load(path)
        skipped = {int(number) for number in re.findall(r"line (\d+): ", " ".join(dataset.notes))}
        expected = [gold(row) for number, row in enumerate(raw_rows(path), 1) if number not in skipped]
        assert len(skipped) == malformed
        assert [text.split() for text in golds(dataset)] == [text.split() for text in expected]


def test_bbh(shared):
    expected = []
    for path in sorted(shared.glob("data/bbh/*.json")):
        for row in raw_rows(path)["examples"][:22]:
            listed = re.search(rf"^{re.escape(row['target'])} (.*)", row["input"], re.MULTILINE)
            expected.append(listed[1].strip() if re.fullmatch(r"\([A-Z]\)", row["target"]) else row["target"])
    dataset = load(shared / "data/bbh")
    assert golds(dataset) == expected
    assert sum("skipped 1 malformed row" in note for note in dataset.notes) == 3


def test_nested_and_paired_files(shared):
    data = shared / "data"
    labels = map(int, (data / "piqa/valid-labels.lst").read_text().split())
    assert [question.answer for question in load(data / "piqa").questions] == list(labels)
    sheet, text = (load(data / f"macgyver/problem_solution_pair.{ending}").questions for ending in ("xlsx", "csv"))
    assert sheet == text
    rows = raw_rows(data / "superglue/MultiRC/train.jsonl")
    judged = [
        yes(answer["label"]) for row in rows for each in row["passage"]["questions"] for answer in each["answers"]
    ]
    assert golds(load(data / "superglue/MultiRC")) == judged
    paragraphs = [each for article in raw_rows(data / "squad/xquad.en.json")["data"] for each in article["paragraphs"]]
    assert golds(load(data / "squad")) == [qa["answers"][0]["text"] for each in paragraphs for qa in each["qas"]]
    for name, count in (("selected150.jsonl", 98), ("test.hub-columns.jsonl", 10), ("train", 5)):
        assert sum(bool(question.extra["tests"]) for question in load(data / "apps" / name).questions) == count


@pytest.mark.parametrize(
    ("layout", "name", "program", "slip"),
    [
        (
            "selected150.jsonl",
            "3836",
            "def factors(x): return [n for n in range(x, 0, -1) if x % n == 0] if type(x) is int and x > 0 else -1",
            ("x, 0, -1", "x, 1, -1"),
        ),
        (
            "test.hub-columns.jsonl",
            "4655",
            "for _ in range(int(input())): print(sum(map(int, input().split())) // 2)",
            ("//", "/"),
        ),
        (
            "train",
            "train-2404",
            "def findKthPositive(taken, k): return [n for n in range(1, 3000) if n not in taken][k - 1]",
            ("k - 1", "k"),
        ),
    ],
)
def test_programs_are_graded_in_each_apps_layout(shared, layout, name, program, slip):
    question = next(each for each in load(shared / "data/apps" / layout).questions if each.id == name)
    assert grade(question, program, run_code=True)
    assert not grade(question, program.replace(*slip), run_code=True)
