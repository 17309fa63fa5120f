"""What the light decoder learns from: Kokoro's decoder speaking real scripts, each time in a new voice."""

from dataclasses import asdict, fields
from functools import cache

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from recipes.augment import degrade
from recipes.run import Arrays, Run
from voiceveil import Settings
from voiceveil.listen.lanes import Lane
from voiceveil.media.read import read
from voiceveil.pipeline import Pipeline
from voiceveil.plan import Script
from voiceveil.voice.render import decoded_frames
from voiceveil.voice.tracks import Batch, Tracks
from voiceveil.voice.trunk import EPSILON, over_time


def _pipeline(run: Run) -> Pipeline:
    return Pipeline(Settings(guidance=False, decoder="full", device="cpu", weights=run.start))


def make_scripts(run: Run) -> None:
    config, pipeline = run.config["scripts"], _pipeline(run)

    def make(number: int, rng: Generator) -> Arrays:
        samples = read(run.speech / run.rows[rng.integers(len(run.rows))]["file_name"]).samples
        heard = degrade(samples, rng) if rng.random() < config["degraded"] else samples
        return asdict(pipeline.listen(Lane.of(heard)).script())

    run.fill("scripts", config["count"], make)


def make_lessons(run: Run) -> None:
    config, pipeline, teacher = run.config["lessons"], _pipeline(run), run.teacher
    count, frames = run.config["scripts"]["count"], config["frames"]

    @cache
    def spoken(number: int) -> Script:
        script = Script(**run.item("scripts", number))
        return script.take(decoded_frames(script))

    def tracks(number: int, rng: Generator) -> Tracks:
        parts = [spoken(number % count)]
        while sum(len(part.phones) for part in parts) < frames:
            parts.append(spoken(int(rng.integers(count))))
        joined = {field.name: np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Script)}
        joined["guided"][:] = number % 3 > 0  # a third takes its content from the flow
        start = rng.integers(len(joined["phones"]) - frames + 1)
        return pipeline.models.render.tracks(
            Script(**joined).take(start + np.arange(frames)), pipeline.voice(number, [])
        )

    def make(number: int, rng: Generator) -> Arrays:
        batch, seen = Batch.of([tracks(number, rng)], run.device), []

        def noting(state: Tensor) -> tuple[Tensor, Tensor]:
            seen.append(over_time(batch)(state))
            return seen[-1]

        features = teacher.trunk(batch, noting)
        means, variances = (torch.cat(part, dim=-1)[0] for part in zip(*seen, strict=True))
        lesson = {
            "features": features.half(),
            "sound": teacher.generator(features, batch).half(),
            "pitch": batch.pitch,
            "energy": batch.energy,
            "style": batch.style,
            "moments": torch.cat([means, (variances + EPSILON).log()], dim=-1),
            "norm_widths": torch.tensor([[mean.shape[-1] for mean, _ in seen]]),
        }
        return {name: value[0].cpu().numpy() for name, value in lesson.items()}

    run.fill("lessons", config["count"], make)
