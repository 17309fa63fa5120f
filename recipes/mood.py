"""The estimate of emotion and what it does to a voice, and the contours that calm speech is given."""

import numpy as np
import soxr
import torch
from numpy.random import Generator
from scipy import sparse

from recipes.augment import degrade
from recipes.run import Arrays, Run
from voiceveil import Settings
from voiceveil.device import Backend
from voiceveil.listen.ear import Ear
from voiceveil.listen.encoder import Encoder
from voiceveil.listen.lanes import Lane
from voiceveil.listen.level import active_power, power
from voiceveil.listen.profile import Profiler
from voiceveil.listen.voiceprint import Voiceprint
from voiceveil.media.read import read
from voiceveil.media.sets.audiofolder import METADATA, read_rows
from voiceveil.pipeline import Pipeline
from voiceveil.speech.mood import Mood, MoodSettings
from voiceveil.speech.phones import PHONES
from voiceveil.units import EMOTIONS, LISTEN_RATE, SPEAK_RATE, STYLE_WIDTH, TICKS_PER_FRAME, Floats, Ints, ignore
from voiceveil.voice.contours import QUIET, Usual, UsualSettings, filled, slow
from voiceveil.voice.kokoro import HEARD_WIDTH
from voiceveil.voice.mix import together
from voiceveil.voice.speakers import SpeakerFlow, Voice
from voiceveil.weights import SHIPPED

_KINDS = ("neutral", *EMOTIONS)


def _acted(run: Run) -> tuple[list[Floats], Ints]:
    rows = [row for row in read_rows(run.speech / METADATA) if row.get("emotion") in _KINDS]
    if {row["emotion"] for row in rows} != set(_KINDS) or not run.cohort:
        raise SystemExit(f"this needs --cohort, and --speech with each of the emotions {', '.join(_KINDS)}")
    kinds = np.array([_KINDS.index(row["emotion"]) for row in rows])
    return [read(run.speech / row["file_name"]).samples for row in rows], kinds


def _calm(run: Run) -> list[Floats]:
    return (
        [read(run.cohort / row["file_name"]).samples for row in read_rows(run.cohort / METADATA)] if run.cohort else []
    )


def _ridge(rows: np.ndarray, wanted: np.ndarray, weights: np.ndarray, ridge: float) -> np.ndarray:
    """For fewer rows than columns."""
    rows, wanted = (own * np.sqrt(weights)[:, None] for own in (rows, wanted))
    return rows.T @ np.linalg.solve(rows @ rows.T + ridge * np.eye(len(rows)), wanted)


def _even(kinds: Ints) -> np.ndarray:
    return len(kinds) / len(_KINDS) / np.bincount(kinds)[kinds]


def _axes(run: Run) -> np.ndarray:
    """(axes + 1, style + 1): one nudge along each of the voices' principal axes, and one of pitch."""
    spread = SpeakerFlow.load(run.start or SHIPPED).to_vector.weight[:HEARD_WIDTH].numpy().T
    (_, sizes, axes), (deviations, semitones) = np.linalg.svd(spread, False), run.config["mood"]["nudge"]
    styles = np.pad(deviations * sizes[:, None] * axes, ((0, 0), (0, STYLE_WIDTH + 1 - HEARD_WIDTH)))
    return np.vstack([styles, semitones * np.eye(STYLE_WIDTH + 1)[-1]])


def make_nudges(run: Run) -> None:
    """What the audit's front ends hear of the acted speech, and of renderings in voices that differ by a nudge."""
    pipeline, (sounds, _), axes = Pipeline(Settings(guidance=False, weights=run.start)), _acted(run), _axes(run)
    models, profiler = pipeline.models, Profiler(Backend.fastest(run.device), None)
    short = [own for own in sounds if len(own) < run.config["mood"]["longest"] * LISTEN_RATE]

    def layers(sound: Floats) -> Floats:
        return models.workers.run(lambda: profiler(sound)).layers.ravel()

    def make(number: int, rng: Generator) -> Arrays:
        script, voice = pipeline.listen(Lane.of(short[rng.integers(len(short))])).script(), pipeline.voice(number, [])
        nudge, heard = rng.standard_normal(len(axes)), []
        for change in np.array([nudge @ axes, -nudge @ axes], np.float32):
            other = Voice(voice.style + change[:-1], voice.pitch * 2 ** (float(change[-1]) / 12))
            sound = np.concatenate(list(together([models.render(script, other)], len(script.phones), 0)))
            heard.append(layers(soxr.resample(sound, SPEAK_RATE, LISTEN_RATE)))
        return {"nudge": nudge, "layers": np.stack(heard)}

    run.fill("acted", len(sounds), lambda number, _: {"layers": layers(sounds[number])})
    run.fill("nudges", run.config["mood"]["trials"], make)


def _steering(run: Run, kinds: Ints) -> np.ndarray:
    """For each emotion, the least change to a voice that makes a classifier of the acted speech hear it."""
    config, trials = run.config["mood"], list(run.items("nudges"))
    acted = np.stack([own["layers"] for own in run.items("acted")]).astype(float)
    acted = (acted - acted.mean(0)) / acted.std(0) / acted.shape[1] ** 0.5
    wanted = np.eye(len(_KINDS))
    judge = _ridge(acted, wanted[kinds] - wanted.mean(), _even(kinds), config["judge_ridge"] * len(kinds) / 100)
    nudges, heard = (np.stack([own[name] for own in trials]) for name in ("nudge", "layers"))
    slopes = np.linalg.lstsq(nudges, (heard[:, 0] - heard[:, 1]) / heard.std((0, 1)) @ judge)[0].T
    ridge = config["steering_ridge"] * np.square(slopes).sum() / len(slopes)
    steps = _ridge(slopes, (wanted[1:] - wanted[0]).T, np.ones(len(slopes)), ridge).T
    return config["reach"] * steps / np.linalg.norm(steps, axis=1).mean() @ _axes(run)


def make_means(run: Run) -> None:
    """Of the speaker encoder's features over each recording: the acted ones, and then the calm ones."""
    config, (sounds, _), backend = run.config["mood"], _acted(run), Backend.fastest(run.device)
    own, ear = Voiceprint.load(run.start or SHIPPED).settings, Ear.load(run.start or SHIPPED).to(run.device)
    backend.adopt(ear.blocks)
    encoder = Encoder(own.encoder, own.layers, backend, ear)
    sounds += [sound[: config["seconds"] * LISTEN_RATE] for sound in _calm(run)]

    def make(number: int, rng: Generator) -> Arrays:
        powers = power(sounds[number])[::TICKS_PER_FRAME]
        copies = [sounds[number], *(degrade(sounds[number], rng) for _ in range(config["copies"] - 1))]
        features = (encoder([copy])[0].float().cpu().numpy() for copy in copies)
        return {"means": np.stack([rows[powers > active_power(powers) / 100].mean(0) for rows in features])}

    run.fill("means", len(sounds), make)


@torch.no_grad()
def make_mood(run: Run) -> None:
    """Calm speech of many people, through many microphones, is to have no mood: what tells them apart is no emotion."""
    config, (_, kinds) = run.config["mood"], _acted(run)
    means = np.stack([own["means"] for own in run.items("means")]).astype(float)
    centre, scale = means[len(kinds) :].mean((0, 1)), means.std((0, 1)) * means.shape[2] ** 0.5
    calm, rows = len(means) - len(kinds), ((means - centre) / scale).reshape(-1, len(centre))
    wanted, weights = np.eye(len(_KINDS))[np.pad(kinds, (0, calm)), 1:], np.r_[_even(kinds), np.full(calm, 1.5)]
    wanted, weights = (own.repeat(config["copies"], 0) for own in (wanted, weights))
    matrix = _ridge(rows, wanted, weights, config["ridge"]).T / scale
    own, steering = Voiceprint.load(run.start or SHIPPED).settings, torch.from_numpy(_steering(run, kinds))
    mood = Mood(MoodSettings(own.encoder, own.layers, len(centre)))
    mood.estimate.weight.copy_(torch.from_numpy(matrix))
    mood.estimate.bias.copy_(torch.from_numpy(-matrix @ centre))
    mood.to_style.copy_(steering[:, :-1])
    mood.to_semitones.copy_(steering[:, -1])
    mood.save(run.weights)
    run.complete()


def make_contours(run: Run) -> None:
    listener, sounds = Pipeline(Settings(weights=run.start)).models.listener, _calm(run)

    def make(number: int, rng: Generator) -> Arrays:
        script = listener(Lane.of(sounds[number]), None, ignore, False).script()
        ripple = (melody := filled(script.semitones)) - slow(melody)
        tracks = np.stack([script.energy.clip(QUIET), ~np.isnan(script.semitones), ripple.clip(-2, 2)])
        return {"phones": script.phones, "tracks": tracks.reshape(3, -1, TICKS_PER_FRAME).swapaxes(0, 1)}

    run.fill("contours", len(sounds), make)


def make_usual(run: Run) -> None:
    config, items = run.config["usual"], list(run.items("contours"))
    usual = Usual(UsualSettings(config["before"], config["after"]))
    context = np.hstack([usual.context(own["phones"]) for own in items])
    rows = sparse.hstack([sparse.eye_array(len(PHONES), format="csr")[phones] for phones in context])
    wanted = np.concatenate([own["tracks"] for own in items]).reshape(context.shape[1], -1)
    table = np.linalg.solve((rows.T @ rows).toarray() + config["ridge"] * np.eye(rows.shape[1]), rows.T @ wanted)
    usual.table.copy_(torch.from_numpy(table).view_as(usual.table))
    usual.save(run.weights)
