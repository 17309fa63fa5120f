"""The attackers by name. Each turns a set of utterances into one unit vector, and is trained by `training.py`."""

from collections.abc import Callable

from voiceveil.audit.attackers.base import Attacker
from voiceveil.audit.attackers.fusion import Fusion, Weighted
from voiceveil.audit.attackers.pooling import Mean, Pooled
from voiceveil.audit.attackers.query import QueryAttention
from voiceveil.audit.attackers.text import Text


def attacker(name: str, width: Callable[[str], int]) -> Attacker:
    """A new one. `width` gives that of a cue."""
    match name.replace("frames", "voice").split("+"):
        case ["mean"]:
            return Mean("voice")
        case ["query-attention"]:
            return QueryAttention(width("voice"))
        case ["text"]:
            return Text(width("text"))
        case [cue] if cue.startswith("encoder-"):
            return Mean(cue)
        case [cue]:
            return Pooled(cue)
        case ["voice", weighted] if weighted.startswith("text-"):
            return Weighted(float(weighted.removeprefix("text-")))
        case cues:
            return Fusion(*cues)
