"""Training a recipe's network, with a line of progress at each checkpoint."""

import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from recipes.run import Run
from voiceveil import learning


def train(
    run: Run, name: str, model: nn.Module, losses: Callable[[], dict[str, Tensor]], config: dict[str, Any]
) -> None:
    """For `config["steps"]` steps, going on from the checkpoint `name` if it exists."""
    checkpoint, steps = run.work / "checkpoints" / f"{name}.safetensors", config["steps"]
    began, history = time.monotonic(), []
    for step, parts in learning.fit(model, losses, steps, config["rate"], run.device, checkpoint):
        history.append(list(parts.values()))
        if step % learning.SAVE_EVERY == 0 or step == steps:
            means = zip(parts, torch.tensor(history).mean(0).tolist(), strict=True)
            report = ", ".join(f"{part} {mean:.3f}" for part, mean in means)
            print(f"{name}: step {step} of {steps}, {time.monotonic() - began:.0f} s, {report}", flush=True)
            history = []


def crops(length: int, config: dict[str, Any]) -> Tensor:
    """Indices (batch, frames) of random windows into a stream of takes laid end to end."""
    return torch.randint(length - config["frames"], (config["batch"], 1)) + torch.arange(config["frames"])


def solve(layer: nn.Linear, inputs: Tensor, outputs: Tensor, ridge: float) -> None:
    """Set a linear layer by ridge regression."""
    centred = inputs - inputs.mean(0)
    gram = centred.T @ centred
    layer.weight.copy_(torch.linalg.solve(gram + ridge * gram.diag().diag(), centred.T @ outputs).T)
    layer.bias.copy_(outputs.mean(0) - layer.weight @ inputs.mean(0))
