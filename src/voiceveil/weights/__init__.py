"""Our own trained weights. Each file carries the settings that its network is built from."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar, Self

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from voiceveil.atomic import replacing
from voiceveil.errors import VoiceveilError

SHIPPED = Path(__file__).parent


class Network(torch.nn.Module):
    """A module built from one dataclass of settings, and stored as FILE in a weights folder."""

    FILE: ClassVar[str]
    SETTINGS: ClassVar[type]
    INDEPENDENT: ClassVar[bool] = False  # of the others, so that the shipped one serves a folder that lacks it

    def __init__(self, settings: Any) -> None:
        super().__init__()
        self.settings = settings

    def save(self, folder: Path) -> None:
        tensors = {name: value.detach().cpu().half().contiguous() for name, value in self.state_dict().items()}
        with replacing(folder / self.FILE) as draft:
            save_file(tensors, draft, {"settings": json.dumps(asdict(self.settings))})
            draft.chmod(0o644)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / cls.FILE
        if not path.is_file() and cls.INDEPENDENT and folder != SHIPPED:
            return cls.load(SHIPPED)
        if not path.is_file():
            raise VoiceveilError(f"the weights folder {folder} lacks {cls.FILE}")
        with safe_open(path, "pt") as file:
            network = cls(cls.SETTINGS(**json.loads(file.metadata()["settings"])))
        network.load_state_dict(load_file(path))
        return network.eval().requires_grad_(False)
