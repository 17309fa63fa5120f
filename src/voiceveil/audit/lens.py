"""Linear maps that are solved for: they damp whatever varies within one speaker."""

from collections.abc import Callable

import torch
from torch import Tensor

_VOICE_RIDGE = 1
# The cues that no speaker encoder has seen. Each has a ridge, and a floor under the variance between speakers.
_UNTRAINED = {"prosody": (2, 5), "rhythm": (3, 5), "text": (30, 30)}


def speaker_means(rows: Tensor, speakers: Tensor) -> tuple[Tensor, Tensor]:
    """Each speaker's mean, and each row's place among those."""
    places = speakers.unique(return_inverse=True)[1]
    totals = rows.new_zeros(int(places.max()) + 1, rows.shape[1]).index_add_(0, places, rows)
    return totals / places.bincount()[:, None], places


def whitening(rows: Tensor, ridge: float) -> Tensor:
    """It keeps the axes where they are. `ridge` is against the mean variance; the higher, the less it changes."""
    values, axes = torch.linalg.eigh((rows.T @ rows).double())
    values = values.clamp(min=0) / (values.mean() + 1e-30)
    return (axes / (values + ridge).sqrt() @ axes.T).float()


def within(rows: Tensor, speakers: Tensor, ridge: float) -> Tensor:
    means, places = speaker_means(rows, speakers)
    return whitening(rows - means[places], ridge)


def leading(rows: Tensor, count: int) -> Tensor:
    """The principal axes (width, count) of centred rows."""
    return torch.linalg.eigh(rows.T @ rows)[1][:, -count:]


class Lenses(dict[str, Tensor]):
    """Each cue's map, solved for when it is first asked for."""

    def __init__(self, rows: Callable[[str], Tensor], speakers: Tensor, anonymized: bool) -> None:
        self._rows, self._speakers, self._anonymized = rows, speakers, anonymized

    def __missing__(self, cue: str) -> Tensor:
        rows, speakers = self._rows(cue), self._speakers
        if not len(rows) or (cue not in _UNTRAINED and not self._anonymized):  # a speaker encoder knows original speech
            return self.setdefault(cue, torch.eye(rows.shape[1]))
        if cue not in _UNTRAINED:
            return self.setdefault(cue, within(rows, speakers, _VOICE_RIDGE))
        ridge, floor = _UNTRAINED[cue]
        spread = rows.square().mean(0).sqrt()
        scale = torch.ones(len(spread)) if cue == "text" else 1 / (spread + 0.1 * spread.median() + 1e-6)
        damping = scale[:, None] * within(rows * scale, speakers, ridge)
        # Directions in which these speakers differ count for more, and the rest for what others may differ in.
        means = speaker_means(rows @ damping, speakers)[0]
        values, axes = torch.linalg.eigh((means.T @ means).double())
        gains = (values.clamp(min=0) / (values.mean() + 1e-30) + floor).sqrt()
        return self.setdefault(cue, damping @ (axes * gains @ axes.T).float())
