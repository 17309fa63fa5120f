"""Pretrained models, from a folder or from the Hugging Face hub. Once fetched, they need no network."""

from collections.abc import Sequence
from pathlib import Path

from voiceveil.errors import VoiceveilError


def fetch(model: str, files: Sequence[str]) -> Path:
    """The folder that holds `files` of `model`, which is a hub name or itself a folder."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if Path(model).is_dir():
        if missing := [file for file in files if not (Path(model) / file).is_file()]:
            raise VoiceveilError(f"the model folder {model} lacks {', '.join(missing)}")
        return Path(model)
    for file in files:
        path = try_to_load_from_cache(model, file)
        if not isinstance(path, str):
            try:
                path = hf_hub_download(model, file)
            except Exception as error:  # the client's network errors share no base class
                raise VoiceveilError(
                    f"could not download {file} of {model} ({type(error).__name__}). "
                    "Run `voiceveil models` once while online."
                ) from error
    return Path(str(path)).parents[len(Path(files[-1]).parts) - 1]
