"""The stress streams as a protocol."""

from collections.abc import Iterable

from baremem.simulated_model import is_simulated
from baremem.stress.building import build_streams, with_windows
from baremem.stress.central import SimulatedReader
from baremem.stress.figures import SOLO, agent_figures, compare
from baremem.stress.report import report_blocks
from baremem.stress.settings import StressSettings
from kairos.agents.reader import Reader
from kairos.core.blocks import Block
from kairos.core.headlines import Headline
from kairos.core.protocol import Part, Protocol, Summary
from kairos.core.session import Session
from kairos.records.episode import Episode
from kairos.storage.folder import RunFolder

_SMALL_MODEL_ROUNDS, _ROUNDS = 48, 60


class Stress(Protocol[StressSettings]):
    title = "Stress streams"
    settings_type = StressSettings
    default_agents = (SOLO, "peers", "ecl-explicit", "baremem", "baremem-adaptive")

    def default_limit(self, scored: bool) -> int:
        return _SMALL_MODEL_ROUNDS if scored else _ROUNDS

    def evaluation_reader(self, reader: Reader) -> Reader:
        return SimulatedReader(reader.seed) if is_simulated(reader.model) else reader

    def build(self, session: Session) -> Iterable[Episode]:
        return build_streams(session, self.settings)

    def parts(self, folder: RunFolder) -> list[Part]:
        return [Part("trials", with_windows(folder.episodes(), self.settings.rounds), folder.episode_count())]

    def summarise(self, folder: RunFolder, agent: str) -> Summary:
        build = folder.manifest().build
        return {"scenarios": agent_figures(folder.trials(agent), build, with_oracle=agent == SOLO)}

    def overview(self, folder: RunFolder, summaries: dict[str, Summary]) -> Summary:
        build, scenarios = folder.manifest().build, {}
        for name, case in build["cases"].items():
            played = {agent: each["scenarios"][name] for agent, each in summaries.items() if name in each["scenarios"]}
            scenarios[name] = compare(played, list(case["events"].values()), build)
        return {"scenarios": scenarios, "build": build}

    def headlines(self, summary: Summary) -> list[Headline]:
        """One column for each scenario, under the first feedback regime that it was played with."""
        firsts: dict[str, Headline] = {}
        for name, figures in summary["scenarios"].items():
            firsts.setdefault(figures["scenario"], Headline(name.capitalize(), figures["accuracy"]))
        return list(firsts.values())

    def report(self, folder: RunFolder, summaries: dict[str, Summary]) -> list[Block]:
        return report_blocks(self.overview(folder, summaries), self.settings)

    def browses_trials(self, folder: RunFolder) -> bool:
        return not folder.manifest().build["simulated"]
