"""Say the same sentences in 100 pseudo-voices and every stock voice: `python -m benchmarks.voices STOCK OUT CLIP...`.

`score_voices.py` scores the result.
"""

import argparse
from pathlib import Path

from recipes.stock import stock_voices
from voiceveil import Settings
from voiceveil.listen.lanes import Lane
from voiceveil.media.read import read
from voiceveil.media.write import write
from voiceveil.pipeline import Pipeline
from voiceveil.vault import Vault
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.speakers import Voice


def main(stock: Path, out: Path, clips: list[Path], fast: bool) -> None:
    pipeline, vault = Pipeline(Settings(fast=fast, words="keep")), Vault()
    voices = {f"pseudo/{n}": pipeline.voice(vault.voice_seed(str(n)), []) for n in range(100)}
    for name, vector in stock_voices(stock, Kokoro()).items():
        voices[f"stock/{name}"] = Voice.from_vector(vector)
    for clip in clips:
        recording = read(clip)
        script = pipeline.listen(Lane.of(recording.samples)).script()
        for name, voice in voices.items():
            if not (target := out / name / f"{clip.stem}.wav").exists():
                write(target, pipeline.models.render(script, voice), recording.timeline)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stock", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("clips", type=Path, nargs="+")
    parser.add_argument("--fast", action="store_true")
    main(**vars(parser.parse_args()))
