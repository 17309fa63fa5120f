"""How much the presets `expressive` and `balanced` keep of the way in which a script was said."""

from dataclasses import replace

from voiceveil.plan import Expression, Script
from voiceveil.voice.contours import Usual, outlined

_CALM_CLOSENESS = 0.6  # in calm speech, the rest would tell more of who speaks than of how
_EFFORT = 5  # the first colours, which follow the effort of the voice. The others begin to draw the speaker's vowels.


def expressive(script: Script, felt: Expression) -> tuple[Script, Expression]:
    return script, replace(felt, closeness=_CALM_CLOSENESS + (1 - _CALM_CLOSENESS) * felt.closeness)


def balanced(script: Script, felt: Expression, usual: Usual) -> tuple[Script, Expression]:
    return outlined(script, usual, felt.closeness), replace(felt, colours=felt.colours[..., :_EFFORT])
