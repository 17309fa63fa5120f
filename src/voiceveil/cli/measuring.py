"""The commands that measure an output: `audit` and `utility`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import voiceveil
from voiceveil.audit.options import ATTACKERS, AuditSettings, Training
from voiceveil.cli.common import TUNING, DeviceOption, WeightsOption, exit_on_error
from voiceveil.cli.output import progress_bar, say_audit, say_utility
from voiceveil.settings import (
    Voices,
)
from voiceveil.utility.options import TASKS, UtilitySettings

_Original = Annotated[Path, Argument(metavar="ORIGINAL", help="A recording, folder or data set.", readable=False)]
_Anonymized = Annotated[Path, Argument(metavar="ANONYMIZED", help="What any system made of it.", readable=False)]
_Report = Annotated[Path, Option("--output", "-o", metavar="REPORT", help="The folder for the report.")]
_Config = Annotated[Path | None, Option(metavar="FILE", help="Sizes of models, in TOML.", rich_help_panel=TUNING)]


def audit(
    original: _Original,
    anonymized: _Anonymized,
    output: _Report,
    vault: Annotated[
        Path | None, Option(help="The run's vault, which pairs new names with old, and keeps what was heard.")
    ] = None,
    enrol: Annotated[
        Path | None, Option(metavar="DIR", help="ORIGINAL, anonymized again under another key. Ours is made for you.")
    ] = None,
    train: Annotated[
        tuple[Path, Path] | None,
        Option(metavar="ORIGINAL ANONYMIZED", help="Train on these other speakers, in place of cross-validation."),
    ] = None,
    voices: Annotated[
        Voices | None, Option(help="Who shares a voice in another system's output. By default it is told by ear.")
    ] = None,
    attackers: Annotated[
        list[str] | None,
        Option(metavar="A,B", help=f"default, all, or some of {', '.join(ATTACKERS)}.", show_default="default"),
    ] = None,
    training: Annotated[
        Training, Option(help="end-to-end also trains a speaker encoder with each attacker.", rich_help_panel=TUNING)
    ] = AuditSettings.training,
    config: _Config = None,
    weights: WeightsOption = None,
    speaker_encoder: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Attack with this WeSpeaker-style ONNX model too. Repeatable.")
    ] = None,
    text_encoder: Annotated[
        str, Option(metavar="MODEL", help="A sentence encoder or LUAR: a hub name or a folder.")
    ] = AuditSettings.text_encoder,
    recognizer: Annotated[
        str, Option(metavar="MODEL", help="A Whisper model; best not the anonymizer's own.")
    ] = AuditSettings.recognizer,
    language: Annotated[str, Option(metavar="CODE", help="Of the speech.")] = AuditSettings.language,
    device: DeviceOption = AuditSettings.device,
) -> None:
    """Attack anonymized speech, and report what still gives its speakers away."""
    with exit_on_error(), progress_bar() as progress:
        settings = AuditSettings(
            vault=vault,
            enrol=enrol,
            train=train,
            voices=voices,
            attackers=attackers or AuditSettings.attackers,
            training=training,
            config=config,
            weights=weights,
            speaker_encoder=speaker_encoder or (),
            text_encoder=text_encoder,
            recognizer=recognizer,
            language=language,
            device=device,
        )
        found = voiceveil.audit(original, anonymized, output, settings, progress)
    say_audit(found)
    raise typer.Exit(1 if found.failures else 0)


def utility(
    original: _Original,
    anonymized: _Anonymized,
    output: _Report,
    test: Annotated[Path | None, Option(help="A data set of other speakers' real speech, with transcripts.")] = None,
    vault: Annotated[
        Path | None, Option(help="The run's vault, which pairs new names with old, and keeps the checkpoints.")
    ] = None,
    tasks: Annotated[
        list[str] | None,
        Option(metavar="A,B", help=f"Some of {', '.join(TASKS)}.", show_default="all that there are labels for"),
    ] = None,
    seeds: Annotated[int, Option(metavar="N", help="How often each model is trained.")] = UtilitySettings.seeds,
    budget: Annotated[
        float, Option(metavar="TIMES", help="Multiplies every model's training steps.")
    ] = UtilitySettings.budget,
    config: _Config = None,
    device: DeviceOption = UtilitySettings.device,
) -> None:
    """Train the same small models on original and on anonymized speech, and test both on real speech."""
    with exit_on_error(), progress_bar() as progress:
        settings = UtilitySettings(
            test=test, vault=vault, tasks=tasks or (), seeds=seeds, budget=budget, config=config, device=device
        )
        found = voiceveil.utility(original, anonymized, output, settings, progress)
    say_utility(found)
    raise typer.Exit(1 if found.failures else 0)
