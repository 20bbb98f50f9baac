"""Play an agent through episodes that a test has written."""

from pathlib import Path
from tempfile import TemporaryDirectory

import kairos
from kairos.agents.reader import Reader
from kairos.agents.spec import AgentSpec
from tests.support.plugins import installed
from tests.support.stored import trials_of

PLUGIN = kairos.Plugin(protocols={"given": f"{__name__}:Given"})


class Given(kairos.Protocol):
    title = "Given"
    given = ()

    def episodes(self, session):
        return self.given


def play(episodes, agent, model, out=None, **settings):
    """Run or resume in `out`, and return the stored trials."""
    Given.given = episodes
    with installed(f"{__name__}:PLUGIN"), TemporaryDirectory() as scratch:
        out = out or Path(scratch)
        (label,) = kairos.run(out, protocol="given", model=model, agents=[agent], report=False, **settings)
        return trials_of(out, label)


def make_agent(agent, model, **decoding):
    """For tests that put situations to an agent themselves."""
    return AgentSpec.parse(agent).make(Reader(model).but(**decoding))
