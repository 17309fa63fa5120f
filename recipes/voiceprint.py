"""The speaker encoder, trained to tell speakers apart and to notice where two of them speak."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from recipes.ear import trainable_encoder
from recipes.run import Run
from recipes.scenes import Scenes
from recipes.train import train
from voiceveil.listen.ear import Ear, spectra
from voiceveil.listen.encoder import at_frame_rate, joined
from voiceveil.listen.voiceprint import Voiceprint, VoiceprintSettings, spectrogram
from voiceveil.units import FRAME_RATE, LISTEN_HOP
from voiceveil.weights import SHIPPED

_SCALE = 30
_TURN = 3 * FRAME_RATE
_TAIL = 4 * LISTEN_HOP
_AUDIBLE = 0.01  # the power of a frame, where speech has about 1
_NEAR = FRAME_RATE // 4
_SHORTEST = 0.6  # seconds, of a window


def make_voiceprint(run: Run) -> None:
    config = run.config["voiceprint"]
    scenes = Scenes([run.speech, *filter(None, [run.cohort])], config["noises"], run.device)
    torch.manual_seed(0)
    ear, layers = Ear.load(run.start or SHIPPED).to(run.device), config["layers"]
    encoder = trainable_encoder(ear.settings.encoder, max(layers), run.device)
    widths = len(layers) * ear.settings.output_width, config["stem_width"], config["width"], config["output_width"]
    network = Voiceprint(VoiceprintSettings(ear.settings.encoder, layers, *widths))
    speeds, count = config["speeds"], config["batch"]
    classes = nn.Linear(config["output_width"], scenes.speakers * len(speeds), bias=False)  # each speed is a new person

    def hear(sound: Tensor, spectrum: Tensor) -> Tensor:
        with torch.autocast(run.device.type, enabled=False):
            heard = spectra(F.pad(sound, (0, _TAIL)))
        return network(
            spectrum, at_frame_rate(joined(encoder.transform(ear(heard)), layers), sound.shape[1] // LISTEN_HOP).float()
        )

    def losses() -> dict[str, Tensor]:
        speakers = scenes.choose(count, config["evenness"])
        sound, alone, crowded = _conversation(scenes, speakers, config["frames"], speeds)
        sound = scenes.degrade(sound, config["degraded"], config["worst"])
        features = hear(sound, _masked(scenes, spectrogram(sound)))
        prints = network.pool(features, torch.stack([alone, _part_of(scenes, alone)], dim=1)).flatten(0, 1)
        labels = speakers + scenes.speakers * (torch.arange(count, device=run.device) * len(speeds) // count)
        with torch.autocast(run.device.type, enabled=False):
            cosines = prints @ F.normalize(classes.weight, dim=1).T
        return {
            "speaker": _additive_angular_margin(cosines, labels.repeat_interleave(2), config["margin"]),
            "crowd": config["crowd"] * F.binary_cross_entropy_with_logits(network.crowded(features), crowded.float()),
        }

    train(run, "voiceprint", nn.ModuleList([network, classes]), losses, config)
    with torch.no_grad():
        torch.manual_seed(0)
        takes = [_round_table(scenes, number) for number in range(config["whitening"])]
        prints = (network.pool(hear(sound, spectrogram(sound)), windows)[0] for _, sound, windows in takes)
        solve_whitening(network.whiten, torch.cat(list(prints)), torch.cat([labels for labels, _, _ in takes]))
    network.save(run.weights)
    run.complete()


def _round_table(scenes: Scenes, number: int) -> tuple[Tensor, Tensor, Tensor]:
    """Labels, a clip and windows for six turns in a row, at a speed that makes their speakers new to the network."""
    speakers, frames = scenes.choose(6, 0.5), torch.arange(6 * _TURN, device=scenes.device)
    turns = scenes.degrade(
        scenes.speech(speakers, _TURN * LISTEN_HOP, [(0.95, 1.05)[number % 2]]), 0.7 * (number % 4 > 1), 10
    )
    windows = (frames // _TURN == frames[:6, None]) & ((frames % _TURN - _TURN // 2).abs() < _TURN // 2 - _NEAR)
    return 2 * speakers + number % 2, (turns / turns.std(1, keepdim=True)).view(1, -1), windows[None]


def solve_whitening(layer: nn.Linear, prints: Tensor, labels: Tensor) -> None:
    """Shrink what varies within a speaker, and then the few directions, such as sex, that outweigh all others."""

    def shrinking(rows: Tensor, ridge: float) -> Tensor:
        values, vectors = torch.linalg.eigh(rows.T.cov())
        return vectors / (values.clamp(min=0) + ridge * values.mean()).sqrt()

    centred, labels = prints - prints.mean(0), labels.unique(return_inverse=True)[1]
    means = F.one_hot(labels).T.to(prints) @ centred / labels.bincount()[:, None]
    within = shrinking(centred - means[labels], 0.1)
    layer.weight.copy_((within @ shrinking(centred @ within, 0.5)).T)
    layer.bias.copy_(-layer.weight @ prints.mean(0))


def _conversation(scenes: Scenes, speakers: Tensor, frames: int, speeds: list[float]) -> tuple[Tensor, Tensor, Tensor]:
    """Clips in which somebody may cut in. Then per frame: the speaker has it alone; two voices are near it.

    Some are cut in on by their own speaker, so that a cut does not pass for a second voice.
    """
    count, length, seconds = len(speakers), frames * LISTEN_HOP, frames / FRAME_RATE
    kind = scenes.uniform(count)
    others = torch.where(kind[:, 0] < 0.15, speakers, scenes.choose(count, 0.5))
    own, other = (scenes.speech(group, length, speeds) for group in (speakers, others))
    other = torch.where((kind > 0.4) & (scenes.uniform(count) < 0.3), other.roll(count // 2, 0), other)
    start = scenes.uniform(count, -0.3, seconds - 0.2)
    stop = start + scenes.uniform(count, 0.25, 0.45 * seconds)
    cutting = scenes.stretch(start, stop, length) * (kind < 0.7)
    gap = scenes.uniform(count, -0.1, 0.2).clamp(min=0)
    yielding = scenes.stretch(start - gap, stop + gap, length) * (kind < 0.35)
    own, other = own * (1 - yielding), other * cutting * 10 ** (scenes.uniform(count, -16, 6) / 20)

    def near(sound: Tensor) -> Tensor:
        audible = sound.view(count, frames, -1).square().mean(2) > _AUDIBLE
        return F.max_pool1d(audible.float(), 2 * _NEAR + 1, 1, _NEAR) > 0

    alone = (cutting + yielding).view(count, frames, -1).amax(2) == 0
    return own + other, alone, near(own) & near(other) & (others != speakers)[:, None]


def _part_of(scenes: Scenes, window: Tensor) -> Tensor:
    place, size = window.cumsum(1), window.sum(1, keepdim=True)
    length = torch.lerp(
        size.clamp(max=_SHORTEST * FRAME_RATE).float(), size.float(), scenes.uniform(len(window), 0, 0.6)
    )
    first = scenes.uniform(len(window)) * (size - length)
    return window & (place > first) & (place <= first + length)


def _masked(scenes: Scenes, heard: Tensor) -> Tensor:
    """With a few neighbouring bands made flat."""
    count, bands = len(heard), torch.arange(heard.shape[2], device=heard.device)
    hidden = (bands - scenes.uniform(count, 0, len(bands))).abs() < scenes.uniform(count, -3, 6)
    return heard * ~hidden[:, None]


def _additive_angular_margin(cosines: Tensor, labels: Tensor, margin: float) -> Tensor:
    harder = (cosines.gather(1, labels[:, None]).clamp(-0.9999, 0.9999).acos() + margin).clamp(max=torch.pi).cos()
    return F.cross_entropy(_SCALE * cosines.scatter(1, labels[:, None], harder), labels)
