"""The pseudo-speaker flow, and the map from a recording's timbre into its space.

A flow trained on a few dozen voices would learn them by heart, so it sees only mixtures that resemble none.
"""

import re
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from recipes.augment import degrade
from recipes.run import Run
from recipes.stock import by_gender, stock_voices
from recipes.train import solve, train
from voiceveil.listen.timbre import TIMBRE_WIDTH, timbre
from voiceveil.units import STYLE_WIDTH, Floats
from voiceveil.voice import flow
from voiceveil.voice.speakers import SpeakerFlow, SpeakerSettings

_HEARD = slice(STYLE_WIDTH // 2)  # the part of a style that the decoder reads


def _strangers(stock: dict[str, Floats], config: dict[str, Any], rng: Generator) -> Floats:
    """Voices at one distance from the average woman or man, in directions that no stock voice lies in.

    Directions mix the differences within both genders. Twice the dimensions leave more room between stock voices.
    """
    genders = by_gender({name: vector for name, vector in stock.items() if re.match(config["pool"], name)})
    differences = np.concatenate([pool - pool.mean(axis=0) for pool in genders])
    lengths = np.linalg.norm(differences[:, _HEARD], axis=1, keepdims=True)
    directions = rng.normal(size=(config["draws"], len(differences))) @ differences
    directions /= np.linalg.norm(directions[:, _HEARD], axis=1, keepdims=True)
    likeness = (directions[:, _HEARD] @ (differences / lengths)[:, _HEARD].T).max(axis=1)
    directions = directions[likeness < np.quantile(likeness, 1 - config["too_alike"])]
    voices = np.concatenate([pool.mean(axis=0) + config["spread"] * lengths.mean() * directions for pool in genders])
    lowest, highest = np.log(config["pitch"])
    return voices[(lowest < voices[:, -1]) & (voices[:, -1] < highest)].astype(np.float32)


def make_speakers(run: Run) -> None:
    config, rng = run.config["speakers"], np.random.default_rng(1)
    vectors = torch.from_numpy(_strangers(stock_voices(run.stock, run.kokoro), config, rng))
    mean, deviation = vectors.mean(0), vectors.std(0)
    _, lengths, directions = torch.linalg.svd((vectors - mean) / deviation, full_matrices=False)
    axes = int((lengths > 0.01 * lengths[0]).sum())
    whiten = (directions.T / lengths * len(vectors) ** 0.5)[:, :axes] / deviation[:, None]
    points = (vectors - mean) @ whiten

    torch.manual_seed(0)
    model = SpeakerFlow(SpeakerSettings(axes, config["width"], config["depth"], TIMBRE_WIDTH))
    solve(model.to_vector, points, vectors, 0.0)
    pairs = [
        (timbre(samples), seed["voice"])
        for seed in run.items("seed")
        for samples in (seed["samples"], degrade(seed["samples"], rng))
    ]
    timbres, voices = (
        torch.from_numpy(np.stack(part)) for part in zip(*(p for p in pairs if p[0] is not None), strict=True)
    )
    solve(model.from_timbre, timbres, (voices - mean) @ whiten, 0.05)

    def losses() -> dict[str, Tensor]:
        x1 = points[torch.randint(len(points), (config["batch"],))].to(run.device)
        x0, t = torch.randn_like(x1), torch.rand(len(x1), device=run.device)
        return {"flow": F.mse_loss(model(flow.path(x0, x1, t), t).float(), x1 - x0)}

    train(run, "speakers", model, losses, config)
    model.save(run.weights)
