"""Synthesize the demo recording: `python -m recipes.demo docs/demo.flac`."""

import sys
from pathlib import Path

import torch

from voiceveil.device import Backend
from voiceveil.media.read import Timeline
from voiceveil.media.write import write
from voiceveil.units import SPEAK_RATE
from voiceveil.voice.full_decoder import FullDecoder
from voiceveil.voice.kokoro import Kokoro
from voiceveil.voice.speakers import SpeakerFlow
from voiceveil.voice.synthesis import speak
from voiceveil.weights import SHIPPED

TEXT = "I have worked the night shift for nine years. I would rather not say where, but I can tell you what I saw."

if __name__ == "__main__":
    decoder = FullDecoder(kokoro := Kokoro(), Backend(torch.device("cpu")))
    samples = speak(kokoro, decoder, TEXT, SpeakerFlow.load(SHIPPED).draw(0).style, 0.9).samples
    write(Path(sys.argv[1]), [samples], Timeline(SPEAK_RATE, len(samples)))
