from collections import Counter

import pytest
import yaml

from kairos.errors import KairosError
from kairos.questions.content import overlapping
from kairos.questions.loading import shipped_mixtures, split_questions
from kairos.questions.mixtures import read_mixture
from kairos.questions.settings import DataSettings
from kairos.questions.sources.catalog import select
from tests.support.question_files import golds, load, numbered, write_jsonl


def write_mixture(path, *sources, **more):
    path.write_text(yaml.safe_dump({"sources": list(sources), **more}))
    return path


def sciq(*texts):
    wrong = {f"distractor{number}": f"wrong {number}" for number in (1, 2, 3)}
    return [{"question": text, "correct_answer": text, "support": "", **wrong} for text in texts]


def test_shipped_mixtures_have_the_papers_sizes():
    mixtures = {name: read_mixture(path).sources for name, path in shipped_mixtures().items()}
    totals = {name: sum(share.count for share in shares) for name, shares in mixtures.items()}
    assert totals.items() >= {"kairos-test": 3000, "kairos-train": 10_000}.items()
    assert totals.items() >= {"baremem-supported": 4319, "baremem-challenging": 17_403}.items()
    assert all(select(share.data) for shares in mixtures.values() for share in shares)
    assert len(mixtures["kairos-test"]) == 9
    categories = Counter()
    for share in mixtures["kairos-train"]:
        categories[select(share.data).source.category] += share.count
    assert categories == {"reasoning": 3750, "knowledge": 2110, "social": 2085, "creativity": 2055}


def test_shares_set_the_balance_and_a_short_source_is_reported_not_padded(tmp_path):
    for name, count in (("big", 200), ("other", 200), ("tiny", 5)):
        write_jsonl(tmp_path / f"{name}.jsonl", numbered(count, name, id="same"))
    shares = [{"data": f"{name}.jsonl", "count": count} for name, count in (("big", 60), ("other", 20), ("tiny", 20))]
    path = write_mixture(tmp_path / "mix.yaml", *shares)
    whole, part = (split_questions(DataSettings(data=path, limit=limit)) for limit in (None, 20))
    assert Counter(question.source for question in whole.test) == {"big": 60, "other": 20, "tiny": 5}
    assert "tiny is too small for its share: it gives 5 of 20 test questions." in whole.notes
    assert Counter(question.source for question in part.test) == {"big": 12, "other": 4, "tiny": 4}
    assert part.test == whole.test[:20]
    assert len({question.id for question in whole.test}) == 85


def test_halves_and_exclusion_keep_mixtures_apart_under_any_seed(tmp_path):
    write_jsonl(tmp_path / "both.jsonl", numbered(60))
    write_jsonl(tmp_path / "copies.jsonl", numbered(60))
    test = write_mixture(tmp_path / "test.yaml", {"data": "both.jsonl", "count": 60, "half": 1})
    train = write_mixture(tmp_path / "train.yaml", {"data": "copies.jsonl", "count": 60}, exclude="test.yaml")
    first, second = load(test, seed=1).questions, load(train, seed=2).questions
    assert 15 < len(first) == 60 - len(second) < 45
    assert not overlapping(first, second)


def test_data_root_finds_sources_by_name_with_stand_ins_and_splits(tmp_path):
    write_jsonl(tmp_path / "root/science/SciQ/validation.jsonl", sciq("held out"))
    write_jsonl(tmp_path / "root/science/SciQ/train.jsonl", sciq("trained on"))
    root = tmp_path / "root"
    assert golds(load("sciq", data_root=root)) == ["held out"]
    assert golds(load("sciq:split=train", data_root=root)) == ["trained on"]
    with pytest.raises(KairosError, match="no file or folder named 'piqa'"):
        load("piqa", data_root=root)
    shares = {"data": "piqa", "count": 5, "stand_in": "sciq"}, {"data": "gpqa", "count": 7}
    dataset = load(write_mixture(tmp_path / "mix.yaml", *shares), data_root=root)
    assert dataset.shares == {"sciq": 5}
    assert "sciq stands in for piqa" in " ".join(dataset.notes)
    assert "goes without its 7 questions" in dataset.notes[-1]
    (root / "science/SciQ/train.jsonl").unlink()
    with pytest.raises(KairosError, match="train"):
        load("sciq:split=train", data_root=root)


def test_a_folder_gives_equal_shares_and_names_what_it_left_out(tmp_path):
    write_jsonl(tmp_path / "mine.jsonl", numbered(90))
    write_jsonl(tmp_path / "science/a.jsonl", sciq(*"abcdefghij"))
    write_jsonl(tmp_path / "science/b.jsonl", sciq("a"))
    (tmp_path / "settings.json").write_text('{"colour": "red"}')
    splits = split_questions(DataSettings(data=tmp_path, limit=10))
    assert Counter(question.source for question in splits.test) == {"mine": 5, "sciq": 5}
    assert "b.jsonl: left out 1 question that other files hold" in " ".join(splits.notes)
    assert "settings.json has no question column" in " ".join(splits.notes)


def test_a_local_folder_wins_over_a_name_unless_it_is_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "sciq/rows.jsonl", sciq("nearby"))
    write_jsonl(tmp_path / "root/sciq.jsonl", sciq("named"))
    assert golds(load("sciq", data_root="root")) == ["nearby"]
    (tmp_path / "sciq/manifest.json").write_text("{}")
    assert golds(load("sciq", data_root="root")) == ["named"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sources: [{data: mix.yaml, count: 1}]", "includes itself"),
        ("sources: [{data: starter, count: 0}]", "count"),
        ("sources: [{data: starter, count: 1}, {data: starter, count: 1}]", "two sources named"),
        ("sources: [{data: gone.csv, count: 1}]", "no file"),
        ("version: 2\nsources: [{data: starter, count: 1}]", "version"),
        ("sources: [", "not a valid mixture"),
    ],
)
def test_bad_mixtures_are_refused(tmp_path, text, message):
    (path := tmp_path / "mix.yaml").write_text(text)
    with pytest.raises(KairosError, match=message):
        load(path)


def test_a_repeated_key_is_refused_rather_than_dropping_sources(tmp_path):
    path = tmp_path / "twice.yaml"
    path.write_text("sources: [{data: starter, count: 5}]\nsources: [{data: generated, count: 5}]\n")
    with pytest.raises(KairosError, match="'sources' is given twice"):
        read_mixture(path)
