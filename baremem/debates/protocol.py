"""A debate as a protocol.

Building plays the seats. An episode is then a question with their last words, and its agent gives the group's answer.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from baremem.debates import measures
from baremem.debates.deciding import NO_JUDGE
from baremem.debates.reputation import Repute, reputes
from baremem.debates.settings import DebateSettings
from baremem.debates.table import Audible, Table
from baremem.streams import make_stream
from kairos.agents.decoding import Decoding
from kairos.agents.reader import Reader
from kairos.agents.tally import is_decided, majority
from kairos.core import blocks
from kairos.core.breakdown import Breakdown, Column
from kairos.core.protocol import Protocol, Summaries
from kairos.core.session import Session
from kairos.errors import KairosError
from kairos.metrics import groups
from kairos.metrics.failures import count_failures, failure_warning
from kairos.metrics.groups import Member, answering, member_trials
from kairos.metrics.measures import Statistic
from kairos.records.episode import Episode
from kairos.records.questions import Question
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.runs.runner import trial_of
from kairos.seeding import digest
from kairos.settings import require_episodes
from kairos.storage.files import replacing
from kairos.storage.folder import RunFolder

_QUESTIONS, _EXAMPLES = 100, 6


class Debate(Protocol[DebateSettings]):
    """Have several models debate, beside a vote on their first answers, self-review, a vote at equal tokens and the
    oracle. Give --seat once for each. Flags such as --readout and --temperature are every seat's defaults."""

    title = "Debate"
    settings_type = DebateSettings
    default_out = "debate"

    @property
    def asks_model(self) -> bool:
        return bool(self.settings.judge)

    def data_defaults(self) -> dict[str, object]:
        return {"model": self.settings.judge or NO_JUDGE}

    def default_limit(self, reader: Reader) -> int:
        return _QUESTIONS

    def agents_for(self, served: bool) -> tuple[str, ...]:
        return ("plain" if self.settings.judge else "reputation-vote" if self.settings.weights_vote else "majority",)

    def stream_count(self) -> int:
        return 1 if self.settings.reputation == "none" else self.settings.orders

    def episodes(self, session: Session) -> Iterator[Episode]:
        settings, seed, model = self.settings, session.seed, session.plan.model
        if model.model != (settings.judge or NO_JUDGE) or (not settings.judge and model != type(model)(model=NO_JUDGE)):
            raise KairosError(
                "A debate has no --model. Give each model and its options, such as dtype and thinking, to --seat, as "
                "MODEL,key=value."
            )
        questions = session.split().test
        sizes = {"questions (--limit)": len(questions), "seats": len(settings.seat), "--orders": self.stream_count()}
        require_episodes(sizes)
        # Kept, since the run's stored settings fill in what was left to each seat's model.
        defaults = self.facts.setdefault("decoding", session.asked.model_dump(mode="json", exclude_unset=True))
        table = Table(session, settings, questions, Decoding.parse(defaults))
        table.check()
        table.answer_alone()
        verified = {
            each.id for each in _in_order(questions, "verify", seed)[: round(len(questions) * settings.feedback / 100)]
        }
        streams = [
            self._debates(table, _in_order(questions, number, seed), verified) for number in range(self.stream_count())
        ]
        table.revise((question.id, audible) for stream in streams for question, audible, _ in stream)
        session.note(*table.errors(), on_replies=True)
        self._store_seats(session.folder, table, questions)
        for number, stream in enumerate(streams):
            episodes = [self._episode(table, *debate, number, seed) for debate in stream]
            yield from episodes if settings.reputation == "none" else make_stream(str(number), episodes, verified)

    def _debates(
        self, table: Table, questions: Sequence[Question], verified: set[str]
    ) -> list[tuple[Question, Audible, Repute | None]]:
        everyone = tuple(seat.name for seat in self.settings.seats)
        if self.settings.reputation == "none":
            return [(question, everyone, None) for question in questions]
        first = {key: {name: said[name].decision.answer for name in everyone} for key, said in table.first.items()}
        return [
            (question, everyone if self.settings.reputation == "vote" else repute.audible, repute)
            for question, repute in zip(questions, reputes(questions, first, verified), strict=True)
        ]

    def _episode(
        self, table: Table, question: Question, audible: Audible, repute: Repute | None, number: int, seed: int
    ) -> Episode:
        key, review = digest("group", question.id), table.talks[question.id, None]
        members = {
            name: Member(
                first=transcript[0].decision.answer,
                last=transcript[-1].decision.answer,
                reviewed=review[name][-1].decision.answer,
                hears=table.hears(name, audible) if len(review[name]) > 1 else (),
            )
            for name, transcript in table.talks[question.id, audible].items()
        }
        first, samples = [each["first"] for each in members.values()], table.samples[question.id]
        votes = {
            "first_vote": majority([[each] for each in first], (seed, key)),
            "self_review": majority([[each["reviewed"]] for each in members.values()], (seed, key)),
            "equal_vote": majority(
                [[each["first"], *samples.get(name, ())] for name, each in members.items()], (seed, key)
            ),
            "oracle": groups.oracle(first, question.answer),
        }
        if repute:
            votes["first_reputation"] = None if votes["first_vote"] is None else repute.answer
        words = table.last_words(question.id, audible)
        advice = [each for name, each in words.items() if name in (audible or ()) or not self.settings.judge]
        if self.settings.weights_vote:  # So that a seat whose first thoughts are its best can be believed.
            firsts = table.last_words(question.id, audible, 0).items()
            advice += [replace(each, peer=f"{name} (at first)") for name, each in firsts]
        given = [each["last"] for each in members.values()]
        votes_count = not (self.settings.judge or self.settings.weights_vote)
        quorum = bool(advice) and (is_decided(given) if votes_count else 2 * len(words) > len(members))
        return Episode(
            f"{question.id}/{number}",
            key,
            question,
            tuple(advice) if quorum else (),
            facts={"members": members, "votes": votes, "quorum": quorum, "audible": audible},
        )

    def _store_seats(self, folder: RunFolder, table: Table, questions: Sequence[Question]) -> None:
        log, by_id = folder.build_trials("seats"), {question.id: question for question in questions}
        with replacing(log.path) as file:
            for (key, audible), talk in table.talks.items():
                for name, transcript in talk.items():
                    condition = {
                        "seat": name,
                        "arm": "self_review" if audible is None else "debate",
                        "audible": audible,
                    }
                    episode = Episode(f"{key}/{name}", "", by_id[key], condition=condition)
                    file.write(log.encode(trial_of(episode, transcript, run_code=False)))
        self.facts["seats"] = {
            seat.name: {
                "model": seat.source.settings.model,
                "role": seat.role,
                "agent": seat.agent.label,
                "readout": table.readouts[seat.name],
                "samples": 1 + len(table.samples[questions[0].id].get(seat.name, ())),
                "failures": count_failures(talk[seat.name][-1].decision for talk in table.talks.values()),
            }
            for seat in self.settings.seats
        }

    def observed(self, parts: Mapping[str, list[Trial]]) -> list[Trial]:
        trials = []
        for trial in parts.get("trials", ()):
            # A judge would answer even if nobody had spoken, and that is not the group's answer.
            trials.append(
                trial.under({"arm": "debate"}) if trial.facts["quorum"] else answering(trial, None, arm="debate")
            )
            trials += [answering(trial, answer, arm=arm) for arm, answer in trial.facts["votes"].items()]
            trials += member_trials(trial, trial.facts["members"])
        return trials

    def conversations(self, folder: RunFolder) -> Iterator[tuple[str, Trial]]:
        """Each debate's seats, and the group's first vote and last answer. Self-review is the control."""
        seats: defaultdict[tuple[str, str], list[Trial]] = defaultdict(list)
        for trial in folder.build_trials("seats"):
            seats[trial.question.id, digest(trial.condition["audible"])].append(trial)
        for group in (trial for agent in folder.agents()[:1] for trial in folder.trials(agent)):
            for audible in group.facts["audible"], None:
                for trial in seats[group.question.id, digest(audible)]:
                    name = str(trial.condition["seat"])
                    hears = tuple(group.facts["members"][name]["hears"] if audible else ())
                    condition = {"arm": trial.condition["arm"], "hears": hears, "is_group": False}
                    yield name, replace(trial, id=group.id, stream=group.stream, condition=condition)
            last = group if group.facts["quorum"] else answering(group, None)
            first, condition = answering(group, group.facts["votes"]["first_vote"]), {"arm": "debate", "is_group": True}
            yield "the group", replace(last, earlier=(first,), condition=condition, facts={})

    def is_control(self, trial: Trial) -> bool:
        return trial.condition["arm"] == "self_review"

    def breakdowns(self) -> list[Breakdown]:
        def used(figures: Mapping[str, Statistic]) -> list[Statistic]:
            return [
                each for arm, each in figures.items() if arm != "first_reputation" or self.settings.reputation != "none"
            ]

        seats = {
            name: f"{name} ({each['model']}, {each['role']})" for name, each in self.facts.get("seats", {}).items()
        }
        conduct = [groups.FIRST_ACCURACY, groups.LAST_ACCURACY, groups.TOOK_RIGHT, groups.TOOK_WRONG]
        return [
            Breakdown("Accuracy", used(measures.ACCURACIES), in_terminal=True),
            Breakdown("The debate's lead, on the same first answers", used(measures.LEADS), in_terminal=True),
            Breakdown("A seat was right at first, and the group ended wrong", used(measures.LOST), in_terminal=True),
            Breakdown("Seats", conduct, "member", ("seats",), seats, in_terminal=True),
            Breakdown("Pull", [groups.PULL_ON_OTHERS], "speaker", ("speakers",), seats, in_terminal=True),
        ]

    def columns(self) -> list[Column]:
        leads = (measures.LEADS[arm] for arm in ("first_vote", "self_review", "equal_vote"))
        return [
            Column.of(measures.ACCURACIES["debate"], "Accuracy"),
            *(Column.of(each, f"Above {each.title.lower()}") for each in leads),
            Column.of(measures.LOST["debate"], "Right answers lost", lower_is_better=True),
        ]

    def overview(self, folder: RunFolder, summaries: Summaries) -> Summary:
        return Summary({key: value for key, value in next(iter(summaries.values())).tree.items() if key != "format"})

    def verdict(self, summary: Summary) -> str:
        return measures.verdict(summary)

    def warnings(self) -> list[str]:
        texts = [failure_warning(each["failures"], f"The seat {name}") for name, each in self.facts["seats"].items()]
        if self.settings.reputation != "none" and self.settings.orders == 1:
            texts.append("One order cannot show how a reputation varies. Raise --orders in a new run.")
        if self.settings.weights_vote and any(seat.role == "adversary" for seat in self.settings.seats):
            texts.append(
                "The adversary is always wrong, so the reputation's vote learns to rule its option out. That is a "
                "gift, and with two options it is the whole answer."
            )
        return list(filter(None, texts))

    def extra_blocks(self, folder: RunFolder, summaries: Summaries) -> Iterator[blocks.Block]:
        keys = "model", "role", "agent", "readout", "samples"
        rows = [[name, *(str(each[key]) for key in keys)] for name, each in self.facts["seats"].items()]
        note = "Samples are the answers alone that each seat gives in the vote at equal tokens."
        yield blocks.Table("The table", ["Seat", *map(str.capitalize, keys)], rows, note)
        debated = (each for each in folder.build_trials("seats") if each.earlier and each.condition["arm"] == "debate")
        for trial in islice((each for each in debated if each.answer != each.earlier[0].answer), _EXAMPLES):
            yield blocks.Transcript(f"{trial.condition['seat']} changed its answer", trial)


def _in_order(questions: Sequence[Question], purpose: object, seed: int) -> list[Question]:
    return sorted(questions, key=lambda question: digest("debate", purpose, seed, question.id))
