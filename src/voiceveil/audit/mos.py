"""How good speech sounds, as DNSMOS P.835 predicts it (Reddy et al., 2022). Its makers ship it in `speechmos`."""

from importlib.resources import files

import numpy as np

from voiceveil.int8 import open_session
from voiceveil.listen.level import at_speech_level
from voiceveil.units import Floats

_SAMPLES = 144_160  # the model takes exactly so many, and a shorter clip is repeated
_TO_OVERALL = (-0.06766283, 1.11546468, 0.04602535)  # the makers' polynomial for its third output


class Mos:
    def __init__(self) -> None:
        self._session = open_session((files("speechmos") / "dnsmos_models" / "sig_bak_ovr.onnx").read_bytes())

    def __call__(self, clip: Floats) -> float:
        """From 1 to 5, for the clip's first nine seconds."""
        sound = np.resize(at_speech_level(clip).clip(-1, 1), _SAMPLES).astype(np.float32)
        return float(np.polyval(_TO_OVERALL, self._session.run(None, {"input_1": sound[None]})[0][0, 2]))
