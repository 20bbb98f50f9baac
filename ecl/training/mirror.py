"""An episode's mirror image. Met together, the two cancel whatever a name or a place in the order would earn."""

from dataclasses import replace

from kairos.records.episode import Advice, Episode
from kairos.seeding import rng_for


def mirrored(episode: Episode, seed: int) -> Episode:
    """Have the best peer and another exchange all that they say. Unlike Flip, this includes the current round."""
    names, best = episode.facts["seats"], episode.facts["best"]
    first = best or names[0]
    second = rng_for(seed, "mirror", episode.id).choice([name for name in names if name != first])
    swap = {name: name for name in names} | {first: second, second: first}

    def exchange(advice: tuple[Advice, ...]) -> tuple[Advice, ...]:
        places = {said.peer: place for place, said in enumerate(advice)}
        renamed = (replace(said, peer=swap[said.peer]) for said in advice)
        return tuple(sorted(renamed, key=lambda said: places.get(said.peer, len(places))))

    return replace(
        episode,
        id=f"{episode.id}/mirror",
        advice=exchange(episode.advice),
        history=tuple(replace(past, advice=exchange(past.advice)) for past in episode.history),
        facts={"best": best and swap[best]},
    )
