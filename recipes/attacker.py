"""The audit's stock voice attacker: what tells speakers apart in each layer of the front ends."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import soxr
import torch
from torch.nn import functional as F

from recipes.run import Run
from voiceveil.audit.lens import leading, speaker_means, whitening, within
from voiceveil.audit.stock import Stock, StockSettings
from voiceveil.device import Backend
from voiceveil.listen.profile import Profiler
from voiceveil.listen.voiceprint import Voiceprint
from voiceveil.media.read import read
from voiceveil.media.sets.audiofolder import METADATA, read_rows
from voiceveil.units import LISTEN_RATE, Floats
from voiceveil.weights import SHIPPED
from voiceveil.workers import Workers

_ARRAYS = ("layers", "sums", "speeds")


def make_profiles(run: Run) -> None:
    """One item per speaker: takes at each speed, from all over their speech."""
    config, files = run.config["attacker"], defaultdict[str, list[Path]](list)
    for folder in filter(None, (run.speech, run.cohort)):
        for row in read_rows(folder / METADATA):
            files[row.get("speaker") or row["file_name"]].append(folder / row["file_name"])
    backend, groups = Backend.fastest(run.device, run.share[1]), [files[name] for name in sorted(files)]
    profiler, workers = Profiler(backend, None, weights=run.start or SHIPPED), Workers(backend.threads)

    def make(number: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        takes = list[tuple[int, Floats]]()
        for kind, speed in enumerate(config["speeds"]):
            sounds = [read(groups[number][n]).samples for n in rng.permutation(len(groups[number]))[: config["takes"]]]
            pieces = [np.array_split(own, max(1, round(len(own) / LISTEN_RATE / config["seconds"]))) for own in sounds]
            chosen = [own[rng.integers(len(own))] for own in pieces] if pieces[1:] else pieces[0][: config["takes"]]
            takes += [(kind, soxr.resample(piece, speed * LISTEN_RATE, LISTEN_RATE)) for piece in chosen]
        profiles = list(workers.map(profiler, (sound for _, sound in takes)))
        arrays = {name: np.stack([getattr(own, name) for own in profiles]) for name in _ARRAYS[:2]}
        return arrays | {"speeds": np.array([kind for kind, _ in takes])}

    run.fill("profiles", len(groups), make)


@torch.no_grad()
def make_attacker(run: Run) -> None:
    config, items, head = run.config["attacker"], list(run.items("profiles")), Voiceprint.load(run.start or SHIPPED)
    layers, sums, speeds = (torch.from_numpy(np.concatenate([own[name] for own in items])) for name in _ARRAYS)
    people = torch.cat([torch.full((len(own["speeds"]),), number) for number, own in enumerate(items)])
    speakers, prints = people * len(config["speeds"]) + speeds, head.whiten(head.embed(sums))
    widths = config["layer_width"], prints.shape[1], config["print_weight"], config["output_width"]
    network = Stock(StockSettings(layers.shape[1], layers.shape[2], *widths, len(items)))
    network.mean.copy_(layers.mean(0))
    for own, rows in zip(network.discriminants, (layers - network.mean).unbind(1), strict=True):
        scale = 1 / rows.std(0)
        damping = scale[:, None] * within(rows * scale, speakers, config["ridge"])
        own.copy_(damping @ leading(speaker_means(rows @ damping, speakers)[0], config["layer_width"]))
    centred = (parts := network.parts(layers, prints)) - parts.mean(0)
    network.exit.weight.copy_((whitening(centred, config["evenness"]) @ leading(centred, config["output_width"])).T)
    network.exit.bias.copy_(-network.exit.weight @ parts.mean(0))
    network.comparisons.copy_(F.normalize(speaker_means(network(layers, prints)[speeds == 0], people[speeds == 0])[0]))
    network.save(run.weights)
    run.complete()
