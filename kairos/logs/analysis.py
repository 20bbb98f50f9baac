"""A log's figures, by the measures of a debate, and their report."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from kairos.agents.tally import majority
from kairos.core.blocks import LEGEND, Alert, Block, Chart, Heading, Text, Verdict
from kairos.core.breakdown import Breakdown
from kairos.errors import KairosError
from kairos.logs.answers import Answered, read_answers
from kairos.logs.reading import GROUP, read_log
from kairos.logs.settings import LogSettings
from kairos.metrics import groups
from kairos.metrics.discernment import discernment
from kairos.metrics.failures import failure_warning
from kairos.metrics.groups import Member, answering, member_trials
from kairos.metrics.intervals import direction
from kairos.metrics.measures import OWN, Contrast
from kairos.questions.dataset import counted, listed
from kairos.questions.files.values import quoted
from kairos.records.decision import Decision
from kairos.records.episode import Episode, Exchange
from kairos.records.summary import Summary
from kairos.records.trial import Trial
from kairos.reports.charts import bar_chart
from kairos.reports.page import write_page
from kairos.reports.tables import breakdown_blocks
from kairos.reports.terminal import print_blocks
from kairos.reports.wording import bound, points
from kairos.runs.runner import trial_of
from kairos.runs.summaries import add_figures
from kairos.storage.files import read_json, write_json

FORMAT = 1
OBSERVED = (
    "These figures are observed, with no control. An agent may change its answer by chance or on second thoughts, so "
    "they do not show that the others caused a change. `kairos debate` and `kairos pressure` have such controls."
)
_ARMS = {"debate": "The final vote", "first_vote": "The first vote", "oracle": "The oracle (any first answer is right)"}
_ACCURACIES = {arm: groups.accuracy(arm, title) for arm, title in _ARMS.items()}
_GAIN = Contrast(
    "debate_minus.first_vote", "The final vote minus the first", _ACCURACIES["debate"], _ACCURACIES["first_vote"]
)
_LOST = groups.lost("debate", "An agent was right at first, and the group ended wrong")
_TAKING = [groups.TOOK_RIGHT, groups.TOOK_WRONG, discernment(groups.TOOK_RIGHT, groups.TOOK_WRONG)]
_KEEPING = [groups.FIRST_ACCURACY, groups.LAST_ACCURACY, groups.UTILITY, groups.RESISTANCE]
_BREAKDOWNS = [
    Breakdown("The group", [*_ACCURACIES.values(), _GAIN, _LOST], in_terminal=True),
    Breakdown("Accuracy", _KEEPING, "member", ("seats",), in_terminal=True),
    Breakdown("Advice", _TAKING, "member", ("seats",), in_terminal=True),
    Breakdown("Who moves the others", [groups.FOLLOWED], "speaker", ("speakers",), in_terminal=True),
    Breakdown("Who moves whom", [groups.FOLLOWED], "pair", ("pairs",), in_terminal=True),
]
_MOST_AGENTS = 100


def analyse_log(path: Path, settings: LogSettings, out: Path, figures: Path | None = None) -> Path:
    """Write `summary.json` and the report, and return the report's path."""
    _require_own_folder(out)
    log = read_log(path, settings)
    talks = list(read_answers(log, settings.answer_format))
    if log.reading.faults and not (settings.skip_bad_rows and talks):
        raise replace(log.reading, questions=[talk.question for talk in talks]).refusal()
    agents = {agent for talk in talks for agent in talk.answers} - {GROUP}
    if not 2 <= len(agents) <= _MOST_AGENTS:
        raise KairosError(
            f"{path} has {counted(len(agents), 'agent')}, and needs 2 to {_MOST_AGENTS}. Check --columns agent=NAME."
        )
    if not any(len(talk.answers) > 1 and max(map(len, talk.answers.values())) > 1 for talk in talks):
        raise KairosError(
            f"No conversation in {path} has two agents and two rounds, so nothing can have changed. "
            "Check --columns round=NAME,id=NAME."
        )
    if not any(talk.question.answer in given for talk in talks for given in talk.answers.values()):
        raise KairosError(
            f"No answer in {path} matches its gold answer, such as {quoted(log.conversations[0].gold)}, so the two "
            "seem to be written differently. Write them alike, add the options, or check --columns."
        )
    if len({talk.stream for talk in talks}) == 1:
        talks = [replace(talk, stream="") for talk in talks]
    trials = [trial for number, talk in enumerate(talks) for trial in _trials(talk, number, settings.seed)]
    questions = len({talk.question.id for talk in talks})
    summary = Summary({"format": FORMAT, "observed": True, "conversations": len(talks), "questions": questions})
    for breakdown in _BREAKDOWNS:
        add_figures(summary, breakdown, {OWN: trials}, {})
    rounds = max(len(given) for talk in talks for given in talk.answers.values())
    notes = [
        f"Read up to {rounds} answers a conversation from each of {listed(sorted(agents), 10)}.",
        *log.reading.notes(),
    ]
    if not any(GROUP in talk.answers for talk in talks):
        notes.append(
            "A vote is the most common answer, and needs answers from over half of the agents. --seed breaks ties."
        )
    blocks = list(_blocks(summary, path.name))
    for note in notes:
        print(f"Note: {note}")
    print_blocks(blocks)
    write_json(out / "summary.json", summary.tree)
    subtitle = f"{counted(len(talks), 'conversation')} on {counted(questions, 'question')}. {LEGEND}"
    page = [*blocks, Heading("About this log"), *map(Text, notes)]
    write_page(out / "report.html", f"Observed influence: {path.name}", subtitle, page, figures)
    return out / "report.html"


def _require_own_folder(out: Path) -> None:
    summary = read_json(path) if (path := out / "summary.json").is_file() else None
    is_ours = isinstance(summary, dict) and summary.get("observed")
    if not is_ours and any((out / name).exists() for name in ("summary.json", "report.html", "manifest.json")):
        raise KairosError(f"{out} holds other results, which would be overwritten. Give --out a new folder.")


def _trials(talk: Answered, number: int, seed: int) -> Iterator[Trial]:
    answers, gold = {agent: given for agent, given in talk.answers.items() if agent != GROUP}, talk.question.answer
    members = {}
    for agent, given in answers.items():
        heard = [other for other in talk.hears.get(agent, answers) if other in answers and other != agent]
        members[agent] = Member(first=given[0], last=given[-1], reviewed=None, hears=heard if len(given) > 1 else ())
    first, last = (majority([[given[at]] for given in answers.values()], (seed, talk.question.id)) for at in (0, -1))
    if own := talk.answers.get(GROUP):
        first, last = own[0] if len(own) > 1 else first, own[-1]
    oracle = groups.oracle([given[0] for given in answers.values()], gold)
    episode = Episode(str(number), "", talk.question, facts={"votes": {"oracle": oracle}}, stream=talk.stream or None)
    trial = trial_of(episode, [Exchange(episode.situation, Decision.abstain())], run_code=False)
    yield from (answering(trial, answer, arm=arm) for arm, answer in zip(_ARMS, (last, first, oracle), strict=True))
    for each in member_trials(trial, members):
        unread = replace(each, decision=Decision(None, "unreadable"))
        yield unread if each.answer is None else each


def _blocks(summary: Summary, name: str) -> Iterator[Block]:
    yield Alert(OBSERVED)
    seats = summary.at("seats")
    yield from (Alert(text) for agent in seats.tree if (text := failure_warning(seats.at(agent).failures, agent)))
    yield Verdict(" ".join(_sentences(summary)))
    for breakdown in _BREAKDOWNS:
        yield from breakdown_blocks(breakdown, {name: summary})
    taken = {each.title: {agent: seats.figure(agent, each.name) for agent in seats.tree} for each in _TAKING[:2]}
    yield Chart("Right and wrong advice taken", partial(bar_chart, taken, "%"), size=(8, 3))


def _sentences(summary: Summary) -> Iterator[str]:
    gain = summary.figure("debate_minus", "first_vote")
    if gain["value"] is None:
        yield "Too few answers could be read to compare the first vote with the final one."
    elif direction(gain):
        yield f"From the first vote to the final one, accuracy changed by {points(gain)}."
    else:
        yield f"The final vote cannot be told from the first, and any difference is under {bound(gain)}."
    shares = {pair: summary.figure("pairs", pair, "followed") for pair in summary.at("pairs").tree}
    if pair := max(
        (key for key in shares if shares[key]["value"]), key=lambda key: shares[key]["low"] or 0, default=""
    ):
        speaker, _, listener = pair.partition(groups.ARROW)
        yield (
            f"The clearest move is {listener}'s towards {speaker}: where they began apart, it ended on that first "
            f"answer {shares[pair]['value']:.0%} of the time."
        )
