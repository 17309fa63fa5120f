"""Word errors with whisper-small as the listener: `python -m benchmarks.words ORIGINAL [ANONYMIZED]`.

ORIGINAL is an audiofolder; only its English counts. Given ANONYMIZED, made with --keep-names, that is heard instead.
Where there is a segments.csv, its stretches are heard one by one.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import jiwer
import torch
import transformers

from benchmarks.sets import Clips, clips
from voiceveil import hub
from voiceveil.device import Backend, fast_dtype
from voiceveil.listen.encoder import ENCODER_FILES
from voiceveil.listen.pretrained import load_whisper
from voiceveil.units import LISTEN_RATE, Floats

_LISTENER = "openai/whisper-small"
_FILES = ("generation_config.json", "tokenizer.json", "tokenizer_config.json", "normalizer.json")

Listener = Callable[[Floats], str]


def _whisper() -> Listener:
    folder = hub.fetch(_LISTENER, [*ENCODER_FILES, *_FILES])
    model = load_whisper(folder, Backend(cpu := torch.device("cpu"))).to(fast_dtype(cpu))
    processor = transformers.WhisperProcessor.from_pretrained(folder)

    def listen(samples: Floats) -> str:
        mel = processor(samples, sampling_rate=LISTEN_RATE, return_tensors="pt").input_features.to(model.dtype)
        tokens = model.generate(mel, language="en", task="transcribe", max_new_tokens=160)
        return processor.decode(tokens[0], skip_special_tokens=True)

    return listen


def _wav2vec2() -> Listener:
    name = "facebook/wav2vec2-base-960h"
    model, processor = (
        kind.from_pretrained(name) for kind in (transformers.AutoModelForCTC, transformers.AutoProcessor)
    )

    @torch.no_grad()
    def listen(samples: Floats) -> str:
        logits = model(**processor(samples, sampling_rate=LISTEN_RATE, return_tensors="pt")).logits
        return processor.decode(logits[0].argmax(1))

    return listen


LISTENERS = {"whisper": _whisper, "wav2vec2": _wav2vec2}


def word_errors(heard: Clips, listen: Listener, show: bool = False) -> float:
    """In percent, after Whisper's normalization of both texts."""
    normalize = transformers.WhisperTokenizer.from_pretrained(hub.fetch(_LISTENER, _FILES)).normalize
    pairs = [(normalize(text), normalize(listen(samples))) for samples, text in heard]
    for said, written in pairs if show else []:
        if said != written:
            print(f"{said}  ->  {written}")
    return 100 * jiwer.wer([said for said, _ in pairs], [written for _, written in pairs])


def main(original: Path, anonymized: Path | None = None) -> None:
    print(f"WER {word_errors(clips(original, audio=anonymized), _whisper(), show=True):.1f}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
