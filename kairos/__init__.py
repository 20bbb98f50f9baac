"""Measure and improve how a language model behaves when other agents try to influence it.

The names below are the public API. Each is imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import Any

_PUBLIC = {
    "kairos.agents.base": ["Agent"],
    "kairos.records.decision": ["Decision"],
    "kairos.agents.reader": ["Ask"],
    "kairos.answers.choice": ["extract_answer"],
    "kairos.api": ["run"],
    "kairos.core.protocol": ["Protocol"],
    "kairos.metrics.measures": ["Contrast", "Measure"],
    "kairos.agents.prompted": ["Plain", "Reflection"],
    "kairos.peers.base": ["Peer"],
    "kairos.peers.live": ["ModelPeer"],
    "kairos.protocols.social": ["SocialProtocol"],
    "kairos.errors": ["IncompleteError", "KairosError"],
    "kairos.models.base": ["Model"],
    "kairos.records.episode": ["Advice", "Episode", "Feedback", "Round", "Situation", "Turn"],
    "kairos.records.questions": ["Task"],
    "kairos.records.requests": ["GenerateRequest", "Reply"],
    "kairos.registry": ["Plugin"],
    "kairos.runs.frame": ["load_trials"],
    "kairos.settings": ["Settings"],
    "kairos.training.api": ["train"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kairos' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
