"""Loading a model through transformers, which takes seconds to import."""

from pathlib import Path
from typing import Any

import transformers
from huggingface_hub.utils import enable_progress_bars


def load(kind: Any, folder: Path) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    enable_progress_bars()  # the line above also hides the hub's, which downloads need
    return kind.from_pretrained(folder, dtype="float32").eval().requires_grad_(False)
