"""What gives the group's answer where no judge does."""

from collections.abc import Mapping, Sequence

from pydantic import Field

from baremem.trust.agent import TrustAgent, TrustOptions
from kairos.errors import KairosError
from kairos.models.base import Model, OnDone, ignore
from kairos.models.settings import ModelSettings, Runtime
from kairos.records.requests import GenerateRequest, Reply, ScoreRequest, Scores

NO_JUDGE = "no-judge"
_REFUSAL = "This debate has no judge, so only an agent that votes can decide it. Give --judge MODEL."


class NoJudge(Model):
    """Takes the place of the model under test."""

    name = NO_JUDGE
    capabilities = frozenset({"score"})
    """So that any readout can be given for the seats."""
    saves_replies = False
    batch_size = 1024

    def __init__(self, settings: ModelSettings, runtime: Runtime) -> None: ...

    def identity(self) -> Mapping[str, object]:
        return {"name": self.name}

    def generate(self, requests: Sequence[GenerateRequest], done: OnDone[Reply] = ignore) -> list[Reply]:
        raise KairosError(_REFUSAL)

    def score(self, requests: Sequence[ScoreRequest], done: OnDone[Scores] = ignore) -> list[Scores]:
        raise KairosError(_REFUSAL)


class _PeersOnly(TrustOptions):
    own: bool = Field(False, description="Whether the model answers too.")


class ReputationVote(TrustAgent):
    """`Trust` chooses among the peers' answers alone."""

    options_type = _PeersOnly
    baseline = ""
