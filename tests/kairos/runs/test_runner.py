from dataclasses import replace

import pytest

from kairos import Advice, Agent, Decision, Episode, KairosError, Round
from kairos.records.episode import Reveal
from kairos.records.questions import Question
from tests.support.playing import make_agent, play
from tests.support.scripted import Scripted, stubborn


class Counting(Agent):
    """Shows, with each answer, the feedback it has had so far."""

    learns = True

    def __init__(self, reader, options=None):
        super().__init__(reader, options)
        self.told = []

    def answer(self, situations):
        return [Decision(0, details={"told": list(self.told)}) for _ in situations]

    def observe(self, feedback):
        self.told.append((feedback.situation.key, {str(answer): right for answer, right in feedback.verdicts.items()}))


def episode(name, *reveals, stream="s"):
    question = Question(name, "?", ("w", "x", "y"), 0)
    return Episode(name, name, question, (Advice("Ann", "x", 1),), stream=stream, reveals=reveals)


STREAM = [episode("a"), episode("b", Reveal("b", claimed=1)), episode("c", Reveal("a")), episode("d")]


def run(agent, episodes, out=None):
    return play(episodes, agent, Scripted(stubborn, batch_size=2), out)


def told(episodes, out=None):
    return {trial.id: trial.decision.details["told"] for trial in run(Counting, episodes, out)}


def test_feedback_arrives_only_after_its_answer_late_or_wrong_as_the_protocol_says():
    lie, truth = ["b", {"0": False, "1": True}], ["a", {"0": True, "1": False}]
    assert told(STREAM) == {"a": [], "b": [], "c": [lie], "d": [lie, truth]}


def test_preparing_shows_no_history_since_it_may_hold_unrevealed_outcomes():
    prepared = []

    class Preparing(Counting):
        def prepare(self, situations):
            prepared.extend(situations)

        def answer(self, situations):
            return [Decision(0, details={"rounds": len(seen.history)}) for seen in situations]

    first = episode("a")
    second = replace(episode("b"), history=(Round(first.question.task, first.advice, outcome=0),))
    assert [trial.decision.details["rounds"] for trial in run(Preparing, [first, second])] == [0, 1]
    assert [(seen.key, seen.history) for seen in prepared] == [("a", ()), ("b", ())]


def test_each_stream_starts_afresh():
    assert told([*STREAM, episode("e", stream="other")])["e"] == []


def test_a_resumed_stream_is_replayed_but_not_written_twice(tmp_path):
    whole, log = run(Counting, STREAM, tmp_path), tmp_path / "results/counting/trials.jsonl"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:3]))
    assert run(Counting, STREAM, tmp_path) == whole


@pytest.mark.parametrize("stream", ["s", None])
@pytest.mark.parametrize(
    ("returned", "message"),
    [
        ([Decision("A")], "answered 'A'"),
        ([Decision(3)], "from 0 to 2"),
        ([Decision(-1)], "from 0 to 2"),
        ([0], "one Decision for each"),
        ([], "one Decision for each"),
        (None, "one Decision for each"),
    ],
)
def test_what_cannot_be_an_answer_is_refused_and_not_scored(returned, message, stream):
    class Mistaken(Counting):
        def answer(self, situations):
            return returned

    with pytest.raises(KairosError, match=message):
        run(Mistaken, [episode("a", stream=stream)])


def test_a_users_class_cannot_take_over_the_results_of_a_named_agent():
    class Plain(Counting):
        pass

    for agent, message in (Plain, "Rename it"), (Counting(None), "without calling it"):
        with pytest.raises(KairosError, match=message):
            run(agent, STREAM)
    shipped = type(make_agent("plain", Scripted(stubborn)))
    assert run(shipped, STREAM) == run("plain", STREAM)
