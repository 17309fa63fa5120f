"""The attackers by name. Each turns a set of utterances into one vector, and is trained by `training.py`."""

from voiceveil.audit.attackers.base import Attacker, Widths
from voiceveil.audit.attackers.cross import CrossAttention
from voiceveil.audit.attackers.fusion import Fusion, Weighted
from voiceveil.audit.attackers.hybrid import Hybrid
from voiceveil.audit.attackers.joint import EndToEnd
from voiceveil.audit.attackers.pooling import Mean, Pooled
from voiceveil.audit.attackers.query import QueryAttention
from voiceveil.audit.attackers.rjca import Rjca
from voiceveil.audit.attackers.text import Text
from voiceveil.audit.attackers.utterance import UtteranceFusion
from voiceveil.audit.attackers.xvector import XVector
from voiceveil.audit.options import Course


def attacker(name: str, widths: Widths, course: Course, end_to_end: bool) -> Attacker:
    """A new one."""
    made = _named(name, widths, course.width)
    return EndToEnd(made, widths, course.width) if end_to_end and "voice" in made.cues else made


def _named(name: str, widths: Widths, width: int) -> Attacker:
    match name.replace("frames", "voice").split("+"):
        case ["mean"]:
            return Mean("voice")
        case ["query-attention"]:
            return QueryAttention(widths("voice"))
        case ["text"]:
            return Text(widths("text"))
        case ["x-vector"]:
            return XVector(widths, width)
        case ["utterance", cue]:
            return UtteranceFusion(cue, widths, width)
        case ["hybrid"]:
            return Hybrid(widths, width)
        case ["rjca" | "rjca-aggregated-text"]:
            return Rjca(widths, width, aggregated=name != "rjca")
        case ["cross-attention"]:
            return CrossAttention(widths, width)
        case [cue] if cue.startswith("encoder-"):
            return Mean(cue)
        case [cue]:
            return Pooled(cue)
        case ["voice", weighted] if weighted.startswith("text-"):
            return Weighted(float(weighted.removeprefix("text-")))
        case cues:
            return Fusion(*cues)
