"""The one training loop: resumable, on CPU or GPU."""

import math
import time
from collections.abc import Callable
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from recipes.run import Run
from voiceveil.atomic import replacing
from voiceveil.device import fast_dtype

_SAVE_EVERY = 100


def _optimizers(model: nn.Module, rate: float) -> list[torch.optim.Optimizer]:
    """Muon for the matrices inside the blocks, since it gets further in few steps; AdamW for the rest."""
    learnt = {name: value for name, value in model.named_parameters() if value.requires_grad}
    inner = {name for name, value in learnt.items() if "blocks." in name and value.ndim == 2 and min(value.shape) > 32}
    matrices, rest = ([value for name, value in learnt.items() if (name in inner) == kind] for kind in (True, False))
    return [
        torch.optim.Muon(matrices, rate, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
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


def train(
    run: Run, name: str, model: nn.Module, losses: Callable[[], dict[str, Tensor]], config: dict[str, Any]
) -> None:
    """Minimize the sum of `losses` for `config["steps"]` steps, going on from the checkpoint `name` if it exists.

    PyTorch's generator is seeded by the step, so an interrupted run ends with the same weights as a whole one.
    """
    checkpoint, steps = run.work / "checkpoints" / f"{name}.safetensors", config["steps"]
    optimizers, done = _optimizers(model.to(run.device).train(), config["rate"]), 0
    if checkpoint.exists():
        state = load_file(checkpoint)
        _restore(state, model, optimizers)
        done = int(state["done"])
    mixed = fast_dtype(run.device) == torch.bfloat16
    began, history = time.monotonic(), []
    for step in range(done + 1, steps + 1):
        torch.manual_seed(step)
        with torch.autocast(run.device.type, torch.bfloat16, enabled=mixed):
            parts = losses()
        total = torch.stack(list(parts.values())).sum()
        if not math.isfinite(total.item()):
            raise SystemExit(f"{name}: the loss is not finite at step {step}; lower the rate")
        total.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = config["rate"] * min(1, step / 40, (steps + 1 - step) / (0.7 * steps))
            optimizer.step()
            optimizer.zero_grad()
        history.append([part.item() for part in parts.values()])
        if step % _SAVE_EVERY == 0 or step == steps:
            with replacing(checkpoint) as draft:
                save_file(_state(model, optimizers) | {"done": torch.tensor(step)}, draft)
            means = zip(parts, torch.tensor(history).mean(0).tolist(), strict=True)
            report = ", ".join(f"{part} {mean:.3f}" for part, mean in means)
            print(f"{name}: step {step} of {steps}, {time.monotonic() - began:.0f} s, {report}", flush=True)
            history = []
    model.eval()


def crops(length: int, config: dict[str, Any]) -> Tensor:
    """Indices (batch, frames) of random windows into a stream of takes laid end to end."""
    return torch.randint(length - config["frames"], (config["batch"], 1)) + torch.arange(config["frames"])


def solve(layer: nn.Linear, inputs: Tensor, outputs: Tensor, ridge: float) -> None:
    """Set a linear layer by ridge regression."""
    centred = inputs - inputs.mean(0)
    gram = centred.T @ centred
    layer.weight.copy_(torch.linalg.solve(gram + ridge * gram.diag().diag(), centred.T @ outputs).T)
    layer.bias.copy_(outputs.mean(0) - layer.weight @ inputs.mean(0))
