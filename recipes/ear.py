"""The ear, trained so that the encoder and tokenizer make of degraded speech what they make of it clean."""

import json

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional as F

from recipes.run import Run
from recipes.scenes import Scenes
from recipes.train import train
from voiceveil import hub
from voiceveil.device import Backend
from voiceveil.listen.ear import Ear, EarSettings, spectra
from voiceveil.listen.encoder import ENCODER_FILES, at_frame_rate, joined
from voiceveil.listen.tokenizer import Tokenizer
from voiceveil.listen.wav2vec2 import Wav2Vec2
from voiceveil.speech.phones import PAUSE
from voiceveil.units import LISTEN_RATE, frame_count
from voiceveil.weights import SHIPPED

_EARLY = 2  # a layer that is matched too, which keeps the gradient's path short
_SPEECHLESS = 0.06  # the share of clips


def trainable_encoder(name: str, depth: int, device: torch.device) -> Wav2Vec2:
    """In floating point, so that gradients pass through it."""
    folder = hub.fetch(name, ENCODER_FILES)
    sizes, weights = json.loads((folder / "config.json").read_bytes()), load_file(folder / "model.safetensors")
    return Wav2Vec2(sizes, weights, depth, Backend(device))


def make_ear(run: Run) -> None:
    config, tokenizer = run.config["ear"], Tokenizer.load(run.start or SHIPPED).to(run.device)
    name, layers = tokenizer.settings.encoder, tokenizer.settings.layers
    encoder = trainable_encoder(name, max(layers), run.device)
    scenes = Scenes([run.speech, *filter(None, [run.cohort])], config["noises"], run.device)
    torch.manual_seed(0)
    sample = encoder.enter(scenes.speech(scenes.choose(8, 1), 2 * LISTEN_RATE, [1]).flatten())
    ear = Ear(EarSettings(name, sample.shape[1], config["width"], config["depth"], config["cycle"]))
    ear.mean, ear.deviation = sample.mean(0), sample.var(0).mean().sqrt()

    def hear(entered: Tensor, frames: int) -> tuple[Tensor, ...]:
        states = encoder.transform(entered)
        features = joined(states, layers)
        return joined(states, [_EARLY]), features, *tokenizer(at_frame_rate(features, frames))

    def losses() -> dict[str, Tensor]:
        seconds = config["seconds"][torch.randint(len(config["seconds"]), ())]
        count = config["batch_seconds"] // seconds // len(config["speeds"]) * len(config["speeds"])
        clean, uneven, silent = _talk(scenes, count, seconds, config["speeds"])
        frames = frame_count(seconds * LISTEN_RATE) - 3
        with torch.no_grad():
            wanted = encoder.enter_all(clean).float()
            early, features, codes, phones = hear(wanted, frames)
            pause = F.one_hot(torch.tensor(PAUSE), phones.shape[2]).to(phones)
            phones = torch.where(silent[..., None], pause, phones.exp())
        with torch.autocast(run.device.type, enabled=False):
            heard = spectra(scenes.degrade(uneven, config["degraded"], config["worst"]))
        made = hear(entered := ear(heard), frames)
        return {
            "entry": 0.3 * F.mse_loss(entered, wanted) / ear.deviation**2,
            "early": F.mse_loss(made[0], early),
            "features": 2 * F.mse_loss(made[1], features),
            "codes": (1 - (made[2] * codes).sum(2)).mean(),
            "phones": F.kl_div(made[3].flatten(0, 1), phones.flatten(0, 1), reduction="batchmean"),
        }

    train(run, "ear", ear, losses, config)
    ear.save(run.weights)
    run.complete()


def _talk(scenes: Scenes, count: int, seconds: int, speeds: list[float]) -> tuple[Tensor, Tensor, Tensor]:
    """Clips of up to two turns, with pauses; the same with one turn quieter; and which clips have no speech."""
    length, silent = seconds * LISTEN_RATE, scenes.uniform(count) < _SPEECHLESS
    first, second = (scenes.speech(scenes.choose(count, 0.3), length, speeds) * ~silent for _ in range(2))
    change = scenes.uniform(count, 0.2, 2) * seconds
    start, pause = ((scenes.uniform(count, -0.5, 0.4) * seconds).clamp(min=0) for _ in range(2))
    first = first * scenes.stretch(start - 0.02, change, length)
    second = second * scenes.stretch(change + pause, change + pause + scenes.uniform(count, 0.3, seconds), length)
    floor = torch.randn_like(first) * 10 ** scenes.uniform(count, -4, -2.3)
    tilt = 10 ** (scenes.uniform(count, -1, 1) ** 3)  # up to 20 dB
    return first + second + floor, first * tilt.clamp(max=1) + second * (1 / tilt).clamp(max=1) + floor, silent
