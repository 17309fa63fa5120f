"""Who spoke when: pieces of speech grouped by their voiceprints."""

from collections.abc import Sequence

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array

from voiceveil.listen.pieces import SAME, Pieces
from voiceveil.units import FRAME_RATE, Floats, Ints

_NOISY = 4.0  # seconds of speech whose print is half noise
_LEAST, _SHARE, _PLENTY = 1.5, 0.02, 15.0  # a speaker has this share of a lane's speech, within these seconds
_MOST_SEEDS, _SEED_GROUPS = 1500, 32
_SCALE, _NEAR_WEIGHT = 30.0, 0.5  # nats per second and unit of cosine; and the share of it that near prints have
_IN_A_PHRASE, _AT_A_PAUSE, _PAUSE = 5.0, 1.0, 0.3  # nats for a change of speaker; the seconds of a full pause


class Groups:
    """The speakers of one lane, who start out as too many."""

    def __init__(self, pieces: Pieces, most: int) -> None:
        self._pieces, self._seconds = pieces, pieces.seconds
        self.least = np.clip(_SHARE * self._seconds.sum(), _LEAST, _PLENTY)
        seeds = pieces.far[:: 1 + len(pieces.far) // _MOST_SEEDS]
        groups = fcluster(linkage(seeds, "ward"), most, "maxclust") if len(seeds) > 1 else np.ones(len(seeds))
        self.centres = _unit(np.array([seeds[groups == group].sum(0) for group in np.unique(groups)]))
        self.settle()

    def settle(self) -> None:
        """Give each piece to the nearest centre, and move the centres."""
        self.owners = np.unique(_cosines(self._pieces.far, self.centres).argmax(1), return_inverse=True)[1]
        self._measure()

    def follow_turns(self) -> None:
        """The same, but with a cost for each change of speaker."""
        near, far = (_cosines(prints, self.centres) for prints in (self._pieces.near, self._pieces.far))
        scores = _SCALE * self._seconds[:, None] * (_NEAR_WEIGHT * near + (1 - _NEAR_WEIGHT) * far)
        pauses = (self._pieces.frames[1:, 0] - self._pieces.frames[:-1, 1]) / FRAME_RATE
        costs = np.interp(pauses, [0, _PAUSE], [_IN_A_PHRASE, _AT_A_PAUSE])
        self.owners = np.unique(_best_path(scores, costs), return_inverse=True)[1]
        self._measure()

    def _measure(self) -> None:
        self.sizes = np.bincount(self.owners, self._seconds)
        self.centres = centres_of(self._pieces, self.owners)

    def likeness(self) -> np.ndarray:
        """Between every two groups: the cosine that they would have if each had spoken for long."""
        sureness = np.sqrt(self.sizes / (self.sizes + _NOISY))
        return _cosines(self.centres, self.centres) / np.outer(sureness, sureness) - 9 * np.eye(len(self.sizes))

    def urge(self) -> float:
        """How strongly it has one group too many."""
        return -np.inf if len(self.sizes) < 2 else np.inf if self.sizes.min() < self.least else self.likeness().max()

    def shrink(self) -> None:
        if self.sizes.min() < self.least:
            self.centres = np.delete(self.centres, self.sizes.argmin(), axis=0)
        else:
            first, second = np.unravel_index(self.likeness().argmax(), (len(self.sizes),) * 2)
            self.owners = np.unique(np.where(self.owners == first, second, self.owners), return_inverse=True)[1]
            self._measure()
        self.settle()


def diarize(lanes: Sequence[Pieces], count: int | None = None, same: float = SAME) -> list[Ints]:
    """Each piece's speaker, numbered within its lane. With a `count` there are that many in all, speech permitting."""
    heard = {
        n: Groups(pieces, max(_SEED_GROUPS, 2 * (count or 0))) for n, pieces in enumerate(lanes) if len(pieces.far)
    }
    for _ in range(2):
        while heard:
            urge, surplus = (
                (groups := max(heard.values(), key=Groups.urge)).urge(),
                sum(len(g.sizes) for g in heard.values()),
            )
            if urge == -np.inf or (surplus <= count if count else urge < same):
                break
            groups.shrink()
        for groups in heard.values():
            groups.follow_turns()
    return [heard[n].owners if n in heard else np.zeros(0, np.int64) for n in range(len(lanes))]


def centres_of(pieces: Pieces, owners: Ints) -> Floats:
    """Each speaker's mean print."""
    weights = csr_array((pieces.seconds.astype(np.float32), (owners, np.arange(len(owners)))))
    return _unit(weights @ pieces.far)


def _unit(rows: np.ndarray) -> Floats:
    return (rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-12)).astype(np.float32)


def _cosines(prints: Floats, centres: Floats) -> Floats:
    return np.einsum("pw,cw->pc", prints, centres)  # a matrix product would wake threads that then spin on our cores


def _best_path(scores: np.ndarray, costs: np.ndarray) -> Ints:
    total, staying, came_from = scores[0], np.arange(scores.shape[1]), []
    for gain, cost in zip(scores[1:], costs, strict=True):
        came_from.append(np.where(total >= total.max() - cost, staying, total.argmax()))
        total = np.maximum(total, total.max() - cost) + gain
    path = [int(total.argmax())]
    for step in reversed(came_from):
        path.append(step[path[-1]])
    return np.array(path[::-1])
