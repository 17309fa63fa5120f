"""How much the presets `expressive` and `balanced` keep of the way in which a script was said."""

from voiceveil.plan import Expression, Script
from voiceveil.speech.mood import beyond
from voiceveil.voice.contours import Usual, outlined

_EXPRESSIVE_CALM, _BALANCED_CALM = 0.15, 0.21  # sizes of a mood
_CALM_CLOSENESS = 0.6  # in calm speech, the rest would tell more of who speaks than of how
_EFFORT = 5  # the first colours, which follow the effort of the voice. The others begin to draw the speaker's vowels.


def expressive(script: Script, felt: Expression) -> tuple[Script, Expression]:
    mood, stirred = beyond(_EXPRESSIVE_CALM, felt.mood)
    return script, Expression(mood, _CALM_CLOSENESS + (1 - _CALM_CLOSENESS) * stirred, felt.colours)


def balanced(script: Script, felt: Expression, usual: Usual) -> tuple[Script, Expression]:
    mood, stirred = beyond(_BALANCED_CALM, felt.mood)
    return outlined(script, usual, stirred), Expression(mood, stirred, felt.colours[..., :_EFFORT])
