"""The light decoder's network: first it learns the teacher's envelopes, then its sound, against a critic."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from recipes.run import Run
from recipes.spectra import Critic, envelope, spectra
from recipes.train import solve, train
from voiceveil.units import SPEAK_HOP, TICKS_PER_FRAME
from voiceveil.voice.light_decoder import ENERGY_SLOPE, Vocoder, VocoderSettings
from voiceveil.voice.source_filter import STEPS_PER_TICK, synthesize
from voiceveil.voice.tracks import Batch, cycles, unbroken

Lesson = dict[str, Tensor]
_EDGE = SPEAK_HOP  # samples at either end of a crop, where the network lacks context


def _lessons(run: Run) -> list[Lesson]:
    """All in memory, with every track as one row per tick."""

    def analyse(number: int, rng: object) -> dict[str, Any]:
        lesson = {name: torch.from_numpy(value) for name, value in run.item("lessons", number).items()}
        return {"envelope": envelope(lesson["sound"].float(), lesson["pitch"]).half().numpy()}

    run.fill("envelopes", run.config["lessons"]["count"], analyse)
    lessons = []
    for arrays, analysis in zip(run.items("lessons"), run.items("envelopes"), strict=True):
        arrays |= analysis | {"glide": unbroken(arrays["pitch"])}
        lesson = {name: torch.from_numpy(value) for name, value in arrays.items()}
        lesson["phase"] = cycles(lesson["glide"][None])[0].half()
        for name in ("sound", "phase", "envelope"):
            lesson[name] = lesson[name].unflatten(0, (len(lesson["pitch"]), -1))
        lessons.append(lesson)
    return lessons


def _crops(lessons: list[Lesson], config: dict[str, Any], device: torch.device) -> tuple[Batch, Lesson]:
    ticks = config["frames"] * TICKS_PER_FRAME
    chosen = [lessons[number] for number in torch.randint(len(lessons), (config["batch"],))]
    starts = [int(torch.randint(len(lesson["pitch"]) - ticks, ())) for lesson in chosen]
    rows = {
        name: torch.stack(
            [one[name][at : at + ticks].to(device).float() for one, at in zip(chosen, starts, strict=True)]
        )
        for name in ("features", "pitch", "glide", "energy", "sound", "phase", "envelope")
    }
    style = torch.stack([lesson["style"] for lesson in chosen]).to(device)
    return Batch(torch.empty(0), rows["pitch"], rows["glide"], rows["energy"], style, [config["frames"]]), rows


def _untrained(lessons: list[Lesson], config: dict[str, Any]) -> Vocoder:
    """With everything that needs no gradients in place."""
    widths = lessons[0]["norm_widths"].tolist()
    vocoder = Vocoder(VocoderSettings(config["width"], config["depth"], widths, config["axes"], config["contrast"]))
    styles, moments = (torch.stack([lesson[name] for lesson in lessons]) for name in ("style", "moments"))
    vocoder.to_axes.weight.copy_(torch.linalg.svd(styles - styles.mean(0)).Vh[: config["axes"]])
    vocoder.to_axes.bias.copy_(-vocoder.to_axes.weight @ styles.mean(0))
    solve(vocoder.to_moments, vocoder.to_axes(styles), moments, 0.01)
    features, envelopes, energy = (
        torch.cat([lesson[name] for lesson in lessons[:100]]).float() for name in ("features", "envelope", "energy")
    )
    vocoder.mean, vocoder.deviation = features.mean(0), features.std(0)
    vocoder.tilt = (envelopes - ENERGY_SLOPE * energy[:, None, None]).mean((0, 1))
    return vocoder


def make_vocoder(run: Run) -> None:
    config, lessons = run.config["vocoder"], _lessons(run)
    torch.manual_seed(0)
    vocoder = _untrained(lessons, config)
    critics = nn.ModuleList(Critic(size, bins, config["critic_width"]) for size, bins in ((512, 192), (1536, 256)))

    def envelope_losses() -> dict[str, Tensor]:
        batch, rows = _crops(lessons, config["envelopes"], run.device)
        error = vocoder(rows["features"], batch).envelope - rows["envelope"].flatten(1, 2)
        weight = 0.1 + (batch.energy.repeat_interleave(STEPS_PER_TICK, 1)[..., None] / 3).sigmoid()
        return {"envelope": (error.abs() * weight).mean()}

    def sound_losses() -> dict[str, Tensor]:
        batch, rows = _crops(lessons, config["sound"], run.device)
        controls, phase = vocoder(rows["features"], batch), rows["phase"].flatten(1)
        with torch.autocast(run.device.type, enabled=False):
            made, made_powers = spectra(
                synthesize(controls, batch.glide, phase, torch.randn_like(phase))[:, _EDGE:-_EDGE]
            )
            real, real_powers = spectra(rows["sound"].flatten(1)[:, _EDGE:-_EDGE])
        losses = {name: F.l1_loss(made[name], real[name]) for name in made}
        for number, critic in enumerate(critics):
            frozen = {name: value.detach() for name, value in critic.named_parameters()}
            (aims, trusted), (states, fooled) = critic(real_powers), functional_call(critic, frozen, (made_powers,))
            doubted = critic({size: power.detach() for size, power in made_powers.items()})[1]
            gaps = [(s - a.detach()).abs().mean() / a.detach().abs().mean() for s, a in zip(states, aims, strict=True)]
            losses[f"critic {number}"] = (trusted - 1).square().mean() + doubted.square().mean()
            losses[f"fooling {number}"] = config["fooling"] * (fooled - 1).square().mean()
            losses[f"matching {number}"] = config["matching"] * torch.stack(gaps).float().mean()
        return losses

    train(run, "envelopes", vocoder, envelope_losses, config["envelopes"])
    train(run, "sound", nn.ModuleDict({"vocoder": vocoder, "critics": critics}), sound_losses, config["sound"])
    vocoder.save(run.weights)
    run.complete()
