"""BaRe-Mem's experiment as a protocol."""

from collections.abc import Iterable, Iterator
from typing import Any

from baremem.stream.building import build_streams
from baremem.stream.figures import paired_difference, stream_figures
from baremem.stream.report import report_blocks
from baremem.stream.settings import Stream, StreamSettings
from kairos.core.blocks import Block
from kairos.core.headlines import Headline
from kairos.core.protocol import Part, Protocol, Summary
from kairos.core.session import Session
from kairos.records.episode import Episode
from kairos.storage.folder import RunFolder

_BASELINES = "solo", "peers"
_SMALL_MODEL_QUESTIONS, _QUESTIONS = 30, 1000


class Streams(Protocol[StreamSettings]):
    title = "BaRe-Mem"
    settings_type = StreamSettings
    default_agents = ("solo", "peers", "majority", "majority-own", "weighted-vote", "advisors-memory", "baremem")

    def default_limit(self, scored: bool) -> int:
        return _SMALL_MODEL_QUESTIONS if scored else _QUESTIONS

    def build(self, session: Session) -> Iterable[Episode]:
        return build_streams(session, self.settings)

    def parts(self, folder: RunFolder) -> list[Part]:
        count, only = folder.manifest().build["questions"], self.settings.only
        chosen = [stream for stream in self.settings.streams if not only or stream.name in only]
        return [Part(stream.part, _episodes(folder, stream), count) for stream in chosen]

    def summarise(self, folder: RunFolder, agent: str) -> Summary:
        questions = {each.question.id: each.question for each in _episodes(folder, self.settings.streams[0])}
        played = {stream.name: list(folder.trials(agent, stream.part)) for stream in self.settings.streams}
        return {"streams": {name: stream_figures(trials, questions) for name, trials in played.items() if trials}}

    def overview(self, folder: RunFolder, summaries: dict[str, Summary]) -> Summary:
        settings = self.settings
        compared = {stream.name: _compare(folder, summaries, stream) for stream in settings.streams}
        return {
            "ratios": {str(stream.misleading): compared[stream.name] for stream in settings.main_streams},
            "feedback": {f"{stream.feedback:g}": compared[stream.name] for stream in settings.feedback_streams},
            "build": folder.manifest().build,
        }

    def headlines(self, summary: Summary) -> list[Headline]:
        played = {name: figures for name, figures in summary["streams"].items() if name.isdecimal()}
        return [Headline(f"{ratio}% misleading", figures["accuracy"]) for ratio, figures in played.items()]

    def report(self, folder: RunFolder, summaries: dict[str, Summary]) -> list[Block]:
        return report_blocks(folder, self.overview(folder, summaries), self.settings)


def _episodes(folder: RunFolder, stream: Stream) -> Iterator[Episode]:
    return (episode for episode in folder.episodes() if episode.stream == stream.name)


def _compare(folder: RunFolder, summaries: dict[str, Summary], stream: Stream) -> dict[str, dict[str, Any]]:
    """The figures of each agent that has played this stream, with its lead over the baselines."""
    played = {
        agent: dict(figures) for agent, each in summaries.items() if (figures := each["streams"].get(stream.name))
    }
    baselines = {name: list(folder.trials(name, stream.part)) for name in _BASELINES if name in played}
    for agent, figures in played.items():
        trials = list(folder.trials(agent, stream.part))
        figures |= {
            f"minus_{name}": paired_difference(trials, theirs) for name, theirs in baselines.items() if name != agent
        }
    return played
