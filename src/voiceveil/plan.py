"""What passes from listening to speaking."""

from dataclasses import dataclass

from voiceveil.units import TICKS_PER_FRAME, Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Script:
    """All that the renderer learns about a recording: seven numbers per frame, with no room for a sample."""

    tokens: Ints  # per frame
    phones: Ints  # per frame; also says where the pauses are
    guided: Mask  # per frame: the phone comes from a transcript, and is spoken in place of the token
    semitones: Floats  # per tick, from the speaker's median; NaN where unvoiced
    energy: Floats  # per tick, relative to the speech around it

    def __post_init__(self) -> None:
        frames, ticks = (len(self.tokens),), (len(self.tokens) * TICKS_PER_FRAME,)
        if not (self.tokens.shape == self.phones.shape == self.guided.shape == frames):
            raise ValueError("tokens, phones and guided need one value per frame")
        if not (self.semitones.shape == self.energy.shape == ticks):
            raise ValueError("semitones and energy need one value per tick")

    def take(self, frames: Ints) -> "Script":
        """These frames, in this order."""
        semitones, energy = (
            track.reshape(-1, TICKS_PER_FRAME)[frames].ravel() for track in (self.semitones, self.energy)
        )
        return Script(self.tokens[frames], self.phones[frames], self.guided[frames], semitones, energy)
