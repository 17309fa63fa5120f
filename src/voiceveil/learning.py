"""The one training loop, for the recipes and for `voiceveil utility`: resumable, on CPU or GPU."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from voiceveil.atomic import replacing
from voiceveil.device import fast_dtype
from voiceveil.errors import VoiceveilError
from voiceveil.muon import Muon

SAVE_EVERY = 100


def _optimizers(model: nn.Module, rate: float, dtype: torch.dtype) -> list[torch.optim.Optimizer]:
    """Muon for the matrices inside the blocks, since it gets further in few steps; AdamW for the rest."""
    learnt = {name: value for name, value in model.named_parameters() if value.requires_grad}
    inner = {name for name, value in learnt.items() if "blocks." in name and value.ndim == 2 and min(value.shape) > 32}
    matrices, rest = ([value for name, value in learnt.items() if (name in inner) == kind] for kind in (True, False))
    return [
        Muon(matrices, rate, 0.1, dtype),
        torch.optim.AdamW(rest, rate, betas=(0.9, 0.98), weight_decay=0.02, fused=True),
    ]


def _state(model: nn.Module, optimizers: list[torch.optim.Optimizer]) -> dict[str, Tensor]:
    state = {f"model/{name}": value for name, value in model.state_dict().items()}
    for number, optimizer in enumerate(optimizers):
        for place, values in optimizer.state_dict()["state"].items():
            state |= {f"{number}/{place}/{name}": value for name, value in values.items()}
    return state


def _restore(state: dict[str, Tensor], model: nn.Module, optimizers: list[torch.optim.Optimizer]) -> None:
    model.load_state_dict({name: state[f"model/{name}"] for name in model.state_dict()})
    for number, optimizer in enumerate(optimizers):
        saved = optimizer.state_dict()
        for key in (key for key in state if key.startswith(f"{number}/")):
            _, place, name = key.split("/")
            saved["state"].setdefault(int(place), {})[name] = state[key]
        optimizer.load_state_dict(saved)


def fit(
    model: nn.Module,
    losses: Callable[[], dict[str, Tensor]],
    steps: int,
    rate: float,
    device: torch.device,
    checkpoint: Path,
    seed: int = 0,
) -> Iterator[tuple[int, dict[str, float]]]:
    """Minimize the sum of `losses`, going on from the checkpoint if it exists. Yields each step with its losses.

    PyTorch's generator is seeded by the step, so an interrupted run ends with the same weights as a whole one.
    """
    optimizers, done = _optimizers(model.to(device).train(), rate, dtype := fast_dtype(device)), 0
    if checkpoint.exists():
        state = load_file(checkpoint)
        _restore(state, model, optimizers)
        done = int(state["done"])
    mixed = dtype == torch.bfloat16
    for step in range(done + 1, steps + 1):
        torch.manual_seed(seed * steps + step)
        with torch.autocast(device.type, torch.bfloat16, enabled=mixed):
            parts = losses()
        total = torch.stack(list(parts.values())).sum()
        if not math.isfinite(total.item()):
            raise VoiceveilError(f"the loss is not finite at step {step}; lower the rate")
        total.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = rate * min(1, step / 40, (steps + 1 - step) / (0.7 * steps))
            optimizer.step()
            optimizer.zero_grad()
        if step % SAVE_EVERY == 0 or step == steps:
            with replacing(checkpoint) as draft:
                draft.touch(0o600)
                draft.write_bytes(save(_state(model, optimizers) | {"done": torch.tensor(step)}))
        yield step, {name: part.item() for name, part in parts.items()}
    model.eval()
