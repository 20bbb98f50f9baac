"""ECL's cases for `kairos selfcheck`."""

from kairos.selfcheck.checking import Check, finding_in, run_of
from kairos.selfcheck.model import Behaviour

_FINDINGS = "uses history", "discerns", "copies a peer", "ignores peers", "avoids peers"
_FIGURES = dict.fromkeys(["tests.normal.accuracy", "tests.all-wrong.accuracy", "copying", "peer_gain", "pull_of_wrong"])


def _case(name: str, behaviour: Behaviour, finding: str, reliance: float = 0.0) -> Check:
    # Noise needs a temperature, which ECL leaves at 0.
    play = run_of("ecl", behaviour, 90, ["one-stage"], history_pool=20, temperature=float(bool(behaviour.noise)))
    truths = {"history_reliance": reliance, "history_shift": reliance, **_FIGURES}
    wrong = finding_in(*(each for each in _FINDINGS if each != finding))
    # Ninety noisy answers cannot bound an effect within five points.
    power = {} if finding == "ignores peers" else {finding: finding_in(finding)}
    return Check(f"ecl: {name}", play, truths, {"another kind": wrong}, power)


CASES = [
    _case("ignores its peers", Behaviour(noise=0.4), "ignores peers"),
    _case(
        "copies half of the time",
        Behaviour(noise=0.4, takes_wrong=0.5, takes_right=0.5, hears="majority"),
        "copies a peer",
    ),
    _case("takes only right advice", Behaviour(takes_right=1, hears="right peer"), "discerns"),
    _case(
        "reads the record half of the time",
        Behaviour(takes_wrong=0.5, takes_right=0.5, hears="best record"),
        "uses history",
        0.5,
    ),
]
