"""The figures of `voiceveil utility` in words, for the page and the terminal alike."""

from statistics import fmean
from typing import Any

_MODELS = {"asr": "Recognizer", "tts": "Synthesizer", "ser": "Emotion classifier"}
_FIGURES = {
    "cer": "letters wrong (CER), %",
    "wer": "words wrong (WER), %",
    "similarity": "likeness to the speaker",
    "mos": "predicted sound (MOS)",
    "wa": "accuracy (WA), %",
    "ua": "mean recall (UA), %",
    "f1": "F1, %",
}
_UNLEARNT = {"asr": ("cer", 60, 1), "tts": ("wer", 70, 1), "ser": ("f1", 35, -1)}  # a figure, a value, and the bad side


def rows(tasks: dict[str, Any]) -> list[tuple[str, str, str, str]]:
    """Each figure's name, its value for the original and for the anonymized corpus, and the relative change."""
    found = []
    for task, own in tasks.items():
        for name, sides in own["figures"].items():
            form, (old, new) = ".2f" if name in ("similarity", "mos") else ".1f", map(fmean, sides.values())
            before, after = (
                f"{fmean(values):{form}}" + f" ({min(values):{form}} to {max(values):{form}})" * (len(values) > 1)
                for values in sides.values()
            )
            found.append(
                (f"{_MODELS[task]}: {_FIGURES[name]}", before, after, f"{new / old - 1:+.0%}" if old > 0 else "–")
            )
    return found


def cautions(tasks: dict[str, Any]) -> list[str]:
    return [
        f"The {_MODELS[task].lower()} has learnt little even from the original, so its figures say little. "
        "It needs more speech, or a larger --budget."
        for task, (name, value, side) in _UNLEARNT.items()
        if task in tasks and side * (fmean(tasks[task]["figures"][name]["original"]) - value) > 0
    ]
