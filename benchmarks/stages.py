"""Processor time by stage."""

import pkgutil
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

from voiceveil import Settings
from voiceveil.media.output import Output
from voiceveil.media.read import Tape
from voiceveil.pipeline import Pipeline
from voiceveil.plan import Cast
from voiceveil.units import ignore

STAGES = {
    "read": "pipeline.lanes_of",
    "encoder": "listen.encoder.Encoder.__call__",
    "tokenizer": "listen.tokenizer.Tokenizer.tokenize",
    "transcript": "listen.transcript.Recognizer.__call__",
    "alignment": "listen.prompter.guide",
    "pitch": "listen.listener.track_pitch",
    "voiceprints": "listen.pieces.Printer.pieces",
    "voice": "voice.speakers.SpeakerFlow.draw",
    "phones to content": "voice.kokoro.Kokoro.content",
    "content flow": "voice.content_flow.ContentFlow.forward",
    "decoder's trunk": "voice.trunk.Trunk.__call__",
    "Kokoro's generator": "voice.generator.Generator.__call__",
    "light network": "voice.light_decoder.Vocoder.forward",
    "source and filter": "voice.light_decoder.synthesize",
    "write": "media.output.write",
}


def stage_seconds(sources: list[Path], settings: Settings, out: Path) -> dict[str, float]:
    """With the models loaded and warm."""
    spent: dict[str, list[float]] = defaultdict(list)

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any, **options: Any) -> Any:
            began = time.thread_time()
            result = function(*args, **options)
            spent[stage].append(time.thread_time() - began)
            return result

        return run

    def convert(number: int) -> None:
        tape, cast = Tape(sources[number]), Cast(lambda labels: [pipeline.voice(number, [])] * len(labels))
        pipeline.convert(tape, Output(out / f"{number}.wav", tape), cast, ignore)

    pipeline = Pipeline(settings)
    convert(0)
    with ExitStack() as patches:
        for stage, name in STAGES.items():
            patches.enter_context(patch(f"voiceveil.{name}", timed(stage, pkgutil.resolve_name(f"voiceveil.{name}"))))
        began = time.process_time()
        for number in range(len(sources)):
            convert(number)
        total = time.process_time() - began
    seconds = {stage: sum(spent[stage]) for stage in STAGES if stage in spent}
    return seconds | {"the rest": total - sum(seconds.values()), "all": total}
