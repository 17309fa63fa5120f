"""The ear, fitted to what wav2vec2's convolutions make of real speech."""

import json

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from recipes.augment import degrade
from recipes.run import Arrays, Run
from recipes.train import crops, train
from voiceveil import hub
from voiceveil.device import Backend
from voiceveil.listen.ear import Ear, EarSettings, spectra
from voiceveil.listen.encoder import ENCODER_FILES
from voiceveil.listen.wav2vec2 import Wav2Vec2
from voiceveil.media.read import read
from voiceveil.units import LISTEN_RATE


def make_ear(run: Run) -> None:
    config = run.config["ear"]
    folder = hub.fetch(config["encoder"], ENCODER_FILES)
    sizes, weights = json.loads((folder / "config.json").read_bytes()), load_file(folder / "model.safetensors")
    teacher = Wav2Vec2(sizes, weights, 0, Backend.fastest(run.device))

    def make(number: int, rng: Generator) -> Arrays:
        samples = read(run.speech / run.rows[rng.integers(len(run.rows))]["file_name"]).samples[: 10 * LISTEN_RATE]
        samples = np.pad(degrade(samples, rng) if rng.random() < config["degraded"] else samples, (0, LISTEN_RATE // 5))
        return {"samples": samples, "target": teacher.enter(torch.from_numpy(samples)).half().cpu().numpy()}

    run.fill("ears", config["count"], make)
    heard = torch.cat([spectra(torch.from_numpy(item["samples"])) for item in run.items("ears")])
    targets = torch.from_numpy(np.concatenate([item["target"] for item in run.items("ears")]))
    torch.manual_seed(0)
    ear = Ear(EarSettings(config["encoder"], targets.shape[1], config["width"], config["depth"]))
    ear.mean, ear.deviation = targets[::10].float().mean(0), targets[::10].float().var(0).mean().sqrt()

    def losses() -> dict[str, Tensor]:
        steps = crops(len(heard), config)
        error = F.mse_loss(ear(heard[steps].to(run.device)), targets[steps].float().to(run.device))
        return {"error": error / ear.deviation**2}

    train(run, "ear", ear, losses, config)
    ear.save(run.weights)
    run.complete()
