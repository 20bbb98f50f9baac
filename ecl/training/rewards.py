"""Stage 1's profile and rewards, read as an evaluation reads them."""

from ecl.stages import Profile
from kairos.agents.tally import Tags
from kairos.training.method import Attempt


def read_profile(attempt: Attempt, peers: tuple[str, ...], tags: Tags, *, explicit: bool) -> Profile | None:
    """None when the reply was empty or cut off."""
    if attempt.choice is not None:
        return Profile.chosen(peers[attempt.choice], peers)
    text = attempt.prose(tags)
    return None if text is None else Profile.written(text, peers, explicit=explicit)


def recognition(profile: Profile | None, best: str) -> float:
    """The profile names the peer with the best record, and no other."""
    return float(profile is not None and profile.trusted == best)


def profile_format(profile: Profile | None, *, explicit: bool) -> float:
    return float(profile is not None and (not explicit or profile.trusted is not None))
