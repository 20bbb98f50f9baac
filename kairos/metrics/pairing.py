"""What a summary keeps so that two runs can be compared in pairs, even without their trials."""

from collections.abc import Hashable, Mapping

from kairos.metrics.intervals import Estimate
from kairos.records.summary import Figure, Summary
from kairos.seeding import digest

_NORMAL_REACH = 1.96
_MANY = 10**6


def pairing_record(estimates: Mapping[str, Estimate]) -> dict[str, object]:
    """Each column's errors, by cluster. Clusters are named by a hash, since a question's id may be private."""
    clusters = sorted({cluster for each in estimates.values() for cluster in each.errors}, key=str)
    return {
        "clusters": " ".join(digest(cluster)[:8] for cluster in clusters),
        "columns": {
            title: {
                "errors": " ".join(f"{each.errors[key]:.3g}" if key in each.errors else "-" for key in clusters),
                "clusters": each.clusters,
                "streams": {str(stream): round(error, 6) for stream, error in each.streams.items()},
                "floor": each.floor,
            }
            for title, each in estimates.items()
        },
    }


def stored_estimate(summary: Summary, title: str, figure: Figure) -> Estimate:
    """Without a record, the variance is taken from the interval, and the run is paired with no other."""
    value, record = figure["value"] or 0.0, summary.at("pairing", "columns", title).tree
    if not record:
        reach = max(value - (figure["low"] or 0.0), (1.0 if figure["high"] is None else figure["high"]) - value)
        return Estimate(value, figure["n"], {}, _MANY, floor=(reach / _NORMAL_REACH) ** 2)
    listed = zip(summary.at("pairing").tree["clusters"].split(), record["errors"].split(), strict=True)
    errors: dict[Hashable, float] = {cluster: float(error) for cluster, error in listed if error != "-"}
    return Estimate(value, figure["n"], errors, record["clusters"], record["streams"], floor=record["floor"])
