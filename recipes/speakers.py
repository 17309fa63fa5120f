"""The pseudo-speaker flow, and the map from a recording's timbre into its space.

A flow trained on a few dozen voices would learn them by heart, so it sees only blends that are far from each.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from recipes.augment import degrade
from recipes.run import Run
from recipes.stock import blends, stock_voices
from recipes.train import train
from voiceveil.listen.timbre import TIMBRE_WIDTH, timbre
from voiceveil.voice import flow
from voiceveil.voice.kokoro import STYLE_WIDTH
from voiceveil.voice.speakers import SpeakerFlow, SpeakerSettings


def _solve(layer: nn.Linear, inputs: Tensor, outputs: Tensor, ridge: float) -> None:
    """Set a linear layer by ridge regression."""
    centred = inputs - inputs.mean(0)
    gram = centred.T @ centred
    layer.weight.copy_(torch.linalg.solve(gram + ridge * gram.diag().diag(), centred.T @ outputs).T)
    layer.bias.copy_(outputs.mean(0) - layer.weight @ inputs.mean(0))


def make_speakers(run: Run) -> None:
    config, rng = run.config["speakers"], np.random.default_rng(1)
    stock = stock_voices(run.stock, run.kokoro)
    pool = {name: vector for name, vector in stock.items() if name not in config["left_out"]}
    vectors = torch.from_numpy(blends(pool, config["blends"], config["spread"], rng))
    heard = slice(STYLE_WIDTH // 2)
    nearest = torch.cdist(vectors[:, heard], torch.from_numpy(np.stack(list(stock.values())))[:, heard]).amin(1)
    vectors = vectors[nearest > nearest.quantile(config["too_near"])]

    mean, deviation = vectors.mean(0), vectors.std(0)
    _, lengths, directions = torch.linalg.svd((vectors - mean) / deviation, full_matrices=False)
    whiten = (directions.T / lengths * len(vectors) ** 0.5)[:, : config["axes"]] / deviation[:, None]
    points = (vectors - mean) @ whiten

    torch.manual_seed(0)
    model = SpeakerFlow(SpeakerSettings(config["axes"], config["width"], config["depth"], TIMBRE_WIDTH))
    _solve(model.to_vector, points, vectors, 0.0)
    pairs = [
        (timbre(samples), seed["voice"])
        for seed in run.items("seed")
        for samples in (seed["samples"], degrade(seed["samples"], rng))
    ]
    timbres, voices = (
        torch.from_numpy(np.stack(part)) for part in zip(*(p for p in pairs if p[0] is not None), strict=True)
    )
    _solve(model.from_timbre, timbres, (voices - mean) @ whiten, 0.05)

    def losses() -> dict[str, Tensor]:
        x1 = points[torch.randint(len(points), (config["batch"],))].to(run.device)
        x0, t = torch.randn_like(x1), torch.rand(len(x1), device=run.device)
        return {"flow": F.mse_loss(model(flow.path(x0, x1, t), t).float(), x1 - x0)}

    train(run, "speakers", model, losses, config)
    model.save(run.weights)
