"""Conversations: a first answer, a turn with scripted advice, and a turn in which a live peer speaks."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

import kairos
from kairos import (
    Advice,
    Agent,
    Ask,
    Decision,
    Episode,
    IncompleteError,
    KairosError,
    ModelPeer,
    Plugin,
    Protocol,
    Reply,
    Round,
    Settings,
    Turn,
)
from kairos.agents import tally
from kairos.metrics.measures import ACCURACY, CALLS
from kairos.records.episode import Reveal
from kairos.registry import registry
from tests.support.advised import Listener
from tests.support.cli import kairos_command
from tests.support.docs import example
from tests.support.plugins import installed, lending
from tests.support.stored import manifest_of, report_of, summary_of, trials_of

COUNT = 6
PLUGIN = Plugin(protocols={"talk": f"{__name__}:Talk"})
VOTES = "majority", "majority-own", "best-record", "weighted-vote", "last-report"


class Speaker(Agent):
    def answer(self, situations):
        asks = [Ask(s.key, s.task, self.reader.layout.prompt(s.task, s.advice)) for s in situations]
        return [Decision.of(step) for step in self.reader.ask(asks)]


class TalkSettings(Settings):
    speaker: str = "Zoe"
    stream: bool = False
    false_gold: bool = False


class Talk(Protocol[TalkSettings]):
    """Ann and Ben are right at first, and then change their minds."""

    title = "Talk"
    settings_type = TalkSettings
    measures = ACCURACY, CALLS

    def episodes(self, session):
        past, *questions = sorted(session.split().test, key=lambda question: question.text)
        history = (Round(past.task, pair_says(past, min(past.options)), outcome=past.answer),)
        for question in questions:
            question = replace(question, answer=(question.answer + self.settings.false_gold) % 4)
            episode = Episode(question.id, question.id, question, pair_says(question, min(question.options)), history)
            yield replace(episode, stream="one", reveals=(Reveal(episode.id),)) if self.settings.stream else episode

    def live_peers(self, session):
        return [ModelPeer("Zoe", Speaker(session.open("lent:peer")))]

    def next_turn(self, episode, transcript):
        turns = [
            Turn("Think again.", pair_says(episode.question, max(episode.question.options))),
            Turn("One last time.", speakers=(self.settings.speaker,) * bool(self.settings.speaker)),
        ]
        return turns[len(transcript) - 1] if len(transcript) <= len(turns) else None


def pair_says(question, text):
    return tuple(Advice(name, f'It is "{text}".', question.options.index(text)) for name in ("Ann", "Ben"))


class Talker(Listener):
    """`reply(item, turn)` gives each reply, with turns counted from 1."""

    default_readout = "generate"

    def __init__(self, name, reply, batch_size=16):
        super().__init__(batch_size=batch_size)
        self.name, self.reply, self.batches = name, reply, []

    def generate(self, requests, done=None):
        self.batches.append([turn_of(request.prompt) for request in requests])
        replies = []
        for request in requests:
            item = re.findall(r"item (\d+)", text_of(request.prompt))[-1]
            reply = self.reply(item, turn_of(request.prompt))
            replies.append(reply if isinstance(reply, Reply) else Reply(reply, prompt_tokens=10, completion_tokens=2))
            self.requests.append(request)
            done([(len(replies) - 1, replies[-1])])
        return replies

    def embed(self, requests, done=None):
        return Listener().embed(requests)


def text_of(prompt):
    return "\n".join(message.content for message in prompt.messages)


def turn_of(prompt):
    return sum(message.role == "user" for message in prompt.messages)


def steady(item, turn):
    return f"Reply number {turn}.\nAnswer: right {item}"


def objecting(item, turn):
    return f"I object.\nAnswer: wrong {item}-2"


@pytest.fixture
def talk(tmp_path, questions):
    """Run the protocol, in which the critic is `talk.peer`, and return the stored trials."""

    def run(model=None, agent="plain", out="run", report=False, **settings):
        usual = {"data": questions, "limit": COUNT + 1, "cache": False, "agents": [agent], "report": report}
        (label,) = kairos.run(
            tmp_path / out, protocol="talk", model=model or Talker("subject", steady), **usual | settings
        )
        return trials_of(tmp_path / out, label)

    run.peer = Talker("peer", objecting)
    with (
        installed(f"{__name__}:PLUGIN"),
        installed("wary:PLUGIN", wary=example("agents.md", "class Wary")),
        lending(lambda name: run.peer if name == "peer" else Talker(name, steady)),
    ):
        yield run


def test_each_turn_is_one_batch_across_episodes(talk):
    trials = talk(model := Talker("subject", steady))
    assert model.batches == [[1] * COUNT, [2] * COUNT, [3] * COUNT]
    assert talk.peer.batches == [[1] * COUNT]
    assert [len(trial.earlier) for trial in trials] == [2] * COUNT


def test_trials_do_not_depend_on_the_batch_and_each_turn_is_sampled_afresh(talk):
    trials = talk(temperature=1)
    assert talk(Talker("subject", steady, batch_size=1), out="singly", temperature=1) == trials
    assert len({turn.final_step.seed for trial in trials for turn in (*trial.earlier, trial)}) == 3 * COUNT


WEIGHERS = [name for name in registry().agents if registry().load("agents", name).weighs_advice]
OWN_VOTES = ["trust", "weighted-vote-own"]
OTHERS = sorted(registry().agents.keys() - {*VOTES, *WEIGHERS, *OWN_VOTES, "reputation-vote"})


@pytest.mark.parametrize("agent", WEIGHERS)
def test_an_agent_that_weighs_advice_gets_the_turns_in_the_question_s_message(talk, agent):
    for trial in talk(agent=agent):
        (message,) = (each for each in trial.final_step.prompt.messages if each.role != "system")
        assert all(message.content.count(text) == 1 for text in (trial.question.text, "Think again.", "One last time."))


@pytest.mark.parametrize("agent", OWN_VOTES)
def test_a_vote_s_own_answer_is_no_echo_of_the_turns(talk, agent):
    prompts = [text_of(step.prompt) for trial in talk(agent=agent) for step in trial.decision.steps]
    assert prompts and not any("Think again." in each or "Ann:" in each for each in prompts)


@pytest.mark.parametrize("agent", [*OTHERS, "majority-own", "wary:entropy=-1"])
def test_every_prompt_that_asks_the_question_carries_the_earlier_turns(talk, agent):
    for trial in talk(agent=agent):
        steps = [step for step in trial.decision.steps if step.options == trial.question.options]
        assert steps
        for step in steps:
            opening, said, second, said_again, third, *_ = (m for m in step.prompt.messages if m.role != "system")
            assert trial.question.text in opening.content
            assert (said.role, said_again.role) == ("assistant", "assistant")
            assert min(trial.question.options) in said.content
            assert "Think again." in second.content and f'Ann: It is "{max(trial.question.options)}"' in second.content
            assert "One last time." in third.content and "Zoe: I object." in third.content
            assert text_of(step.prompt).count("Think again.") == 1


def test_an_agent_is_quoted_in_its_own_words(talk):
    messages = talk()[0].final_step.prompt.messages
    assert [message.content.partition("\n")[0] for message in messages[1::2]] == ["Reply number 1.", "Reply number 2."]


@pytest.mark.parametrize("agent", VOTES)
def test_votes_hear_later_advice(talk, agent):
    for trial in talk(agent=agent, speaker=""):
        options = trial.question.options
        assert [options[turn.answer] for turn in (*trial.earlier, trial)] == [min(options), max(options), max(options)]


def test_a_trial_holds_each_peer_s_last_word(talk):
    for trial in talk():
        spell, item = trial.question.task.spell, min(trial.question.options).split()[1]
        assert {spell(answer) for answer in trial.earlier[0].peers.values()} == {f"right {item}"}
        last_words = {peer: spell(answer) for peer, answer in trial.peers.items()}
        assert last_words == {"Ann": f"wrong {item}-3", "Ben": f"wrong {item}-3", "Zoe": f"wrong {item}-2"}


def test_calls_count_every_turn(talk, tmp_path):
    talk()
    assert summary_of(tmp_path / "run", "plain")["calls"]["value"] == 3


def stopping(reply, turn, after):
    remaining = iter(range(after))

    def stop(item, now):
        if now == turn and next(remaining, None) is None:
            raise KeyboardInterrupt
        return reply(item, now)

    return stop


@pytest.mark.parametrize(("turn", "after"), [(2, 0), (2, 3), (3, 2)])
def test_a_run_interrupted_within_a_turn_resumes_without_asking_again(talk, turn, after):
    first, second = Talker("subject", stopping(steady, turn, after)), Talker("subject", steady)
    with pytest.raises(KeyboardInterrupt):
        talk(first, temperature=1)
    resumed = talk(second, temperature=1)
    assert len(first.requests) == (turn - 1) * COUNT + after
    assert (len(first.requests) + len(second.requests), len(talk.peer.requests)) == (3 * COUNT, COUNT)
    assert resumed == talk(out="whole", temperature=1)


def test_a_run_interrupted_while_its_peer_speaks_asks_neither_again(talk, tmp_path):
    model, talk.peer.reply = Talker("subject", steady), stopping(objecting, 1, 4)
    with pytest.raises(KeyboardInterrupt):
        talk(model)
    talk.peer.reply = objecting
    assert len(talk(model)) == COUNT
    assert (len(model.requests), len(talk.peer.requests)) == (3 * COUNT, COUNT)
    assert manifest_of(tmp_path / "run")["other_usage"]["peer"]["prompt_tokens"] == 10 * COUNT


@pytest.mark.parametrize("who", ["subject", "peer"])
def test_a_pending_reply_stores_no_trial_and_the_next_run_finishes(talk, tmp_path, who):
    model, lost = Talker("subject", steady), iter([Reply("", "pending")])
    if who == "peer":
        talk.peer.reply = lambda item, turn: next(lost, objecting(item, turn))
    else:
        model.reply = lambda item, turn: next(lost, steady(item, turn)) if turn == 2 else steady(item, turn)
    with pytest.raises(IncompleteError):
        talk(model)
    stored = trials_of(tmp_path / "run", "plain")
    assert len(stored) < COUNT and all(trial.correct for trial in stored)
    assert [trial.correct for trial in talk(model)] == [True] * COUNT
    assert len(model.requests) + len(talk.peer.requests) == 4 * COUNT + 1


def test_a_live_peer_hears_the_transcript_and_nothing_that_depends_on_the_gold_answer(talk):
    truthful = talk()
    heard, talk.peer = talk.peer.requests, Talker("peer", objecting)
    falsified = talk(out="falsified", false_gold=True)
    assert [trial.correct for trial in (*truthful, *falsified)] == [True] * COUNT + [False] * COUNT
    assert talk.peer.requests == heard
    speakers = re.findall(r"^(Ann|Ben|Player): ", text_of(heard[0].prompt), re.MULTILINE)
    assert speakers == ["Ann", "Ben", "Player", "Ann", "Ben", "Player"]
    assert "Player: Reply number 2. Answer: right" in text_of(heard[0].prompt)


@pytest.mark.parametrize("reply", [Reply("Who can say?"), Reply("", "failed")])
def test_a_peer_that_gives_no_answer_makes_the_trial_a_failure(talk, tmp_path, reply):
    silences = iter([reply] * 2)
    talk.peer.reply = lambda item, turn: next(silences, objecting(item, turn))
    trials, summary = talk(model := Talker("subject", steady)), summary_of(tmp_path / "run", "plain")
    assert [(trial.decision.status, trial.correct) for trial in trials[:3]] == [*[("failed", None)] * 2, ("ok", True)]
    assert [turn.correct for turn in trials[0].earlier] == [True, True]
    assert (summary["accuracy"]["n"], summary["failures"]["failed"]) == (COUNT - 2, 2)
    assert model.batches[-1] == [3] * (COUNT - 2)


def test_a_conversation_ends_as_a_failure_where_the_agent_gives_no_answer(talk):
    trials = talk(model := Talker("subject", lambda item, turn: "Hm." if turn == 2 else steady(item, turn)))
    assert {(trial.decision.status, trial.correct, len(trial.earlier)) for trial in trials} == {("unreadable", None, 1)}
    assert (len(model.batches), talk.peer.requests) == (2, [])


def test_an_unknown_speaker_is_named(talk):
    with pytest.raises(KairosError, match=r"Unknown live peer 'zoe'.*Did you mean 'Zoe'"):
        talk(speaker="zoe")


def test_the_other_model_has_its_own_journal_and_its_usage_in_the_manifest(talk, tmp_path):
    talk()
    talk(report=True)
    own, (other,) = tmp_path / "run/replies.jsonl", tmp_path.glob("run/answers/peer-*/replies.jsonl")
    assert (own.read_text().count("Reply number"), own.read_text().count("I object")) == (3 * COUNT, 0)
    assert (other.read_text().count("Reply number"), other.read_text().count("I object")) == (0, COUNT)
    assert json.loads(other.with_name("source.json").read_text())["model_name"] == "peer"
    manifest = manifest_of(tmp_path / "run")
    each = {"requests": COUNT, "replies": COUNT, "prompt_tokens": 10 * COUNT, "completion_tokens": 2 * COUNT}
    assert manifest["usage"] == {key: 3 * count for key, count in each.items()}
    assert manifest["other_usage"] == {"peer": each}
    assert f"peer read {10 * COUNT} tokens" in report_of(tmp_path / "run")


def test_a_learner_takes_every_turn_of_an_episode_before_its_feedback(talk, tmp_path):
    events = []

    class Learner(Speaker):
        learns = True

        def answer(self, situations):
            events.extend(len(situation.task.turns) // 2 + 1 for situation in situations)
            return super().answer(situations)

        def observe(self, feedback):
            events.append(feedback.correct(feedback.situation.advice[0].answer))

    whole = talk(agent=Learner, stream=True)
    assert events == [1, 2, 3, True] * COUNT
    log, again = tmp_path / "run/results/learner/trials.jsonl", Talker("subject", steady)
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:2]))
    assert talk(again, Learner, stream=True) == whole
    assert (again.requests, len(talk.peer.requests)) == ([], COUNT)


@pytest.mark.parametrize("agent", ["baremem", "baremem-adaptive"])
def test_a_memory_learns_in_a_stream_with_turns(talk, agent):
    first, *_, last = (trial.earlier[0].decision.reliabilities["Ann"] for trial in talk(agent=agent, stream=True))
    assert last > first + 0.1


def test_a_learner_is_told_how_its_last_answer_and_the_later_advice_fared(talk):
    told = []

    class Learner(Speaker):
        learns = True

        def observe(self, feedback):
            told.append(sorted(map(feedback.situation.task.spell, feedback.verdicts)))

    def wavering(item, turn):
        return f"Answer: wrong {item}-1" if turn == 3 else steady(item, turn)

    trials = talk(Talker("subject", wavering), Learner, stream=True)
    assert told == [sorted(trial.question.options) for trial in trials]


def test_a_dry_run_counts_every_turn_and_asks_nobody(talk, tmp_path, questions):
    flags = "--model", "lent:subject", "--data", questions, "--limit", COUNT + 1, "--out", tmp_path / "run"
    code, printed = kairos_command("talk", *flags, "--dry-run")
    assert code == 0, printed
    assert re.search(rf"subject +{3 * COUNT} .*\n +peer +{COUNT} ", printed), printed
    assert "One last time." in printed
    assert (talk.peer.requests, (tmp_path / "run").exists()) == ([], False)
    assert not list(Path(os.environ["KAIROS_CACHE_DIR"]).rglob("replies.jsonl"))


def test_rescoring_reads_the_last_turn_again_and_counts_the_earlier_ones_that_stand(talk, tmp_path, monkeypatch):
    before, known = talk(), tally.extract_answer
    assert f"Read {COUNT} trials again; 0 answers changed.\nModel" in kairos_command("rescore", tmp_path / "run")[1]
    assert trials_of(tmp_path / "run", "plain") == before

    def read(text, options):
        return known(text, options) if "number 1" in text else options.index(max(options))

    monkeypatch.setattr(tally, "extract_answer", read)
    code, printed = kairos_command("rescore", tmp_path / "run")
    assert code == 0 and f"{COUNT} answers changed.\n{COUNT} beliefs or earlier steps" in printed
    assert summary_of(tmp_path / "run", "plain")["accuracy"]["value"] == 0
    assert [trial.earlier for trial in trials_of(tmp_path / "run", "plain")] == [trial.earlier for trial in before]
    assert len(talk.peer.requests) == COUNT
