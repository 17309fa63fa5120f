"""Word errors with whisper-small as the listener: `python -m benchmarks.words ORIGINAL [ANONYMIZED]`.

ORIGINAL is an audiofolder; only its English counts. Given ANONYMIZED, made with --keep-names, that is heard instead.
Where there is a segments.csv, its stretches are heard one by one.
"""

import sys
from pathlib import Path

import jiwer
import torch
import transformers

from benchmarks.sets import clips
from voiceveil import hub
from voiceveil.device import Backend, fast_dtype
from voiceveil.listen.encoder import ENCODER_FILES
from voiceveil.listen.pretrained import load_whisper
from voiceveil.units import LISTEN_RATE

_LISTENER = "openai/whisper-small"
_FILES = ("generation_config.json", "tokenizer.json", "tokenizer_config.json", "normalizer.json")


def main(original: Path, anonymized: Path | None = None) -> None:
    folder = hub.fetch(_LISTENER, [*ENCODER_FILES, *_FILES])
    model = load_whisper(folder, Backend(cpu := torch.device("cpu"))).to(fast_dtype(cpu))
    processor = transformers.WhisperProcessor.from_pretrained(folder)
    said, heard = [], []
    for samples, text in clips(original, audio=anonymized):
        mel = processor(samples, sampling_rate=LISTEN_RATE, return_tensors="pt").input_features.to(model.dtype)
        tokens = model.generate(mel, language="en", task="transcribe", max_new_tokens=100)
        said.append(processor.tokenizer.normalize(text))
        heard.append(processor.tokenizer.normalize(processor.decode(tokens[0], skip_special_tokens=True)))
        if said[-1] != heard[-1]:
            print(f"{said[-1]}  ->  {heard[-1]}")
    print(f"WER {100 * jiwer.wer(said, heard):.1f} on {len(' '.join(said).split())} words")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
