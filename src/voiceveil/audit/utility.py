"""What is left of the speech's worth: its words, sound, melody, variety and emotion."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor
from torch.nn import functional as F

from voiceveil.audit.corpus import Take
from voiceveil.audit.figures import percent
from voiceveil.audit.findings import Change, Utility
from voiceveil.audit.metrics import Scores, calibrated
from voiceveil.audit.trials import Cohort
from voiceveil.audit.views import View
from voiceveil.units import Floats

_WRITTEN_OUT = {"mr": "mister", "mrs": "missus", "dr": "doctor", "ok": "okay"}
_LEAST_VOICED = 20  # ticks
_MOST_SPEAKERS, _MOST_EACH = 60, 10  # for distinctiveness
_SURE = 1e-3  # the least chance that calibration may give
_FOLDS, _RIDGE = 5, 0.3


def _words(text: str) -> list[str]:
    found = re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:'\w+)*", text.casefold().replace("’", "'"))
    return [_WRITTEN_OUT.get(word, word) for word in found]


def word_errors(pairs: Iterable[tuple[str, str]]) -> float | None:
    """An utterance counts as wholly wrong at worst, however long a recognizer goes round in circles."""
    divided = [(_words(said), _words(heard)) for said, heard in pairs]
    wrong = sum(min(Levenshtein.distance(said, heard), len(said)) for said, heard in divided)
    return percent(wrong / total) if (total := sum(len(said) for said, _ in divided)) else None


def _pitch_correlation(before: Floats, after: Floats) -> float:
    """0 for an utterance that lost its voicing."""
    if abs(len(after) - len(before)) > 8:
        after = after[np.arange(len(before)) * len(after) // len(before)]
    both = np.stack([own[: min(len(before), len(after))] for own in (before, after)])
    voiced = np.log(both[:, both.all(0)])
    return (
        float(np.corrcoef(voiced[0], voiced[1])[0, 1])
        if voiced.shape[1] >= _LEAST_VOICED and voiced.std(1).all()
        else 0
    )


def _dominance(view: View, cohort: Cohort) -> float:
    """How far the diagonal of the speakers' matrix of similarities stands out (Noé et al., 2020)."""
    own = [np.flatnonzero(cohort.speakers == who) for who in range(min(len(cohort.names), _MOST_SPEAKERS))]
    chosen = np.concatenate([rows[:: -(-len(rows) // _MOST_EACH)] for rows in own])
    voices, (left, right) = F.normalize(view.singles("voice")[chosen.tolist()]), np.triu_indices(len(chosen), 1)
    first, second = np.sort(cohort.speakers[chosen][[left, right]], axis=0)
    if not (
        scores := Scores((voices @ voices.T).numpy()[left, right].round(5), first == second, first, second)
    ).decidable:
        return 0
    chances = calibrated(scores).clip(_SURE, 1 - _SURE)
    cells, places = np.unique(first * len(own) + second, return_inverse=True)
    similar = 1 / (1 + np.exp(-np.bincount(places, np.log(chances / (1 - chances))) / np.bincount(places)))
    diagonal = cells // len(own) == cells % len(own)
    return abs(float(similar[diagonal].mean() - similar[~diagonal].mean()))


def _ridge(rows: Tensor, wanted: Tensor, penalty: float) -> Tensor:
    """Solved among the rows or among the columns, whichever are fewer. The weights are the same."""
    damping = penalty * torch.eye(min(rows.shape))
    if len(rows) < rows.shape[1]:
        return rows.T @ torch.linalg.solve(rows @ rows.T + damping, wanted)
    return torch.linalg.solve(rows.T @ rows + damping, rows.T @ wanted)


def emotion_uar(cohort: Cohort, before: View, after: View) -> Change:
    """Ridge regression, trained on the other speakers' originals. Each rendering is heard against its own mean."""
    chosen = [number for number, one in enumerate(cohort.labels) if one.emotion]
    kinds, labels = np.unique([cohort.labels[n].emotion or "" for n in chosen], return_inverse=True)
    folds = np.unique(cohort.speakers[chosen], return_inverse=True)[1] % _FOLDS
    if len(kinds) < 2 or not folds.any():
        return Change(None, None)

    def features(view: View) -> Tensor:
        layers = torch.from_numpy(np.stack([view.profiles[n].layers.ravel() for n in chosen]))
        parts = layers, view.singles("prosody")[chosen], view.singles("rhythm")[chosen]
        return torch.cat([(own - own.mean(0)) / (own.std(0) + 1e-6) / own.shape[1] ** 0.5 for own in parts], dim=1)

    rows, guesses = [features(before), features(after)], np.zeros((2, len(chosen)), np.int64)
    for held in (folds == fold for fold in np.unique(folds)):
        mask = torch.from_numpy(held)
        known, wanted = rows[0][~mask], F.one_hot(torch.from_numpy(labels[~held]), len(kinds)).float()
        even = (wanted / wanted.sum(0).clamp(min=1)).sum(1, keepdim=True) * len(wanted) / len(kinds)
        weights = _ridge(even.sqrt() * known, even.sqrt() * (wanted - 1 / len(kinds)), _RIDGE * len(wanted) / 100)
        guesses[:, held] = [(own[mask] @ weights).argmax(1).numpy() for own in rows]
    return Change(*(percent(np.mean(np.bincount(labels, own == labels) / np.bincount(labels))) for own in guesses))


def utility(takes: Sequence[Take], cohort: Cohort, before: View, after: View) -> Utility:
    """The views hold the cohort's utterances, which are some of the takes."""
    written = [take for take in takes if take.labels.text]
    wer = Change(
        word_errors((take.labels.text or "", take.before.text) for take in written),
        word_errors((take.labels.text or take.before.text, take.after.text) for take in takes),
    )
    rated = [take.mos for take in takes if take.mos]
    melodic = [take for take in takes if np.count_nonzero(take.before.pitch) >= _LEAST_VOICED]
    pitch = [_pitch_correlation(take.before.pitch, take.after.pitch) for take in melodic]
    was = _dominance(before, cohort) if len(cohort.names) > 1 else 0
    return Utility(
        wer,
        Change(*np.mean(rated, axis=0).round(2).tolist()) if rated else Change(None, None),
        round(float(np.mean(pitch)), 2) if pitch else None,
        round(10 * float(np.log10(max(_dominance(after, cohort) / was, _SURE))), 1) if was else None,
        emotion_uar(cohort, before, after),
    )
