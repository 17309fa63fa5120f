"""Pretrained models, from a folder or from the Hugging Face hub. Once fetched, they need no network."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from voiceveil.errors import VoiceveilError

_LONGEST_WAIT = 20 * 86_400  # seconds. The client's sockets count theirs in 31 bits of milliseconds, and overflow.


def _client() -> ModuleType:
    import huggingface_hub
    from huggingface_hub import constants

    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT)
    return huggingface_hub


def fetch(model: str, files: Sequence[str]) -> Path:
    """The folder that holds `files` of `model`, which is a hub name or itself a folder."""
    if Path(model).is_dir():
        if missing := [file for file in files if not (Path(model) / file).is_file()]:
            raise VoiceveilError(f"the model folder {model} lacks {', '.join(missing)}")
        return Path(model)
    for file in files:
        path = _client().try_to_load_from_cache(model, file)
        if not isinstance(path, str):
            try:
                path = _client().hf_hub_download(model, file)
            except Exception as error:  # the client's network errors share no base class
                raise VoiceveilError(
                    f"could not download {file} of {model} ({type(error).__name__}). "
                    "Run `voiceveil models` once while online."
                ) from error
    return Path(str(path)).parents[len(Path(files[-1]).parts) - 1]


def fetch_onnx(model: str) -> Path:
    """The ONNX file of a hub name or a folder, or the file itself. Of several, the one named model.onnx."""
    snapshot_download = _client().snapshot_download

    def chosen(folder: Path) -> Path | None:
        files = sorted(folder.rglob("*.onnx"))
        return files[0] if len(files) == 1 else next((file for file in files if file.name == "model.onnx"), None)

    if (folder := Path(model)).is_file():
        return folder
    if not folder.is_dir():
        with suppress(OSError, ValueError):
            if path := chosen(Path(snapshot_download(model, allow_patterns="*.onnx", local_files_only=True))):
                return path
        try:
            folder = Path(snapshot_download(model, allow_patterns="*.onnx"))
        except Exception as error:
            raise VoiceveilError(
                f"{model} is no file or folder, and could not be downloaded ({type(error).__name__})"
            ) from error
    if not (path := chosen(folder)):
        raise VoiceveilError(f"{model} does not hold exactly one ONNX file; give the path of the file")
    return path
