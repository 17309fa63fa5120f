"""Where the models run, at what precision, and how many clips at once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from voiceveil.errors import UsageError
from voiceveil.int8 import Int8Linear

Layer = Callable[[Tensor], Tensor]
_GPU_BATCH = 16
_CORES = torch.get_num_threads()
_MOST_THREADS = 8  # with more, the threads mostly wait for Python's lock


@dataclass(frozen=True)
class Backend:
    """The defaults are exact and take one clip at a time."""

    device: torch.device
    int8: bool = False
    batch: int = 1
    threads: int = 1  # that each work on one clip

    @classmethod
    def fastest(cls, device: torch.device, processes: int = 1) -> Backend:
        """For one of so many processes. A CPU core is kept busy by one clip, and gains nothing from a batch."""
        if device.type == "cpu":
            return cls(device, int8=True, threads=min(max(_CORES // processes, 1), _MOST_THREADS))
        return cls(device, batch=_GPU_BATCH, threads=2 * _GPU_BATCH)

    @property
    def fine_dtype(self) -> torch.dtype:
        """For the products that rounding to int8 would spoil."""
        return fast_dtype(self.device) if self.int8 else torch.float32

    def linear(self, weight: Tensor, bias: Tensor | None = None) -> Layer:
        """A frozen linear layer."""
        if self.int8:
            return Int8Linear(weight, bias)
        return partial(F.linear, weight=weight.to(self.device), bias=None if bias is None else bias.to(self.device))

    def fine_linear(self, weight: Tensor, bias: Tensor | None = None) -> Layer:
        """One that computes in `fine_dtype`, and gives float32."""
        if not self.int8:
            return self.linear(weight, bias)
        dtype = self.fine_dtype
        kernel, offset = weight.to(dtype), None if bias is None else bias.to(dtype, copy=True)

        def product(x: Tensor) -> Tensor:
            rows = x.to(dtype).contiguous()
            if dtype == torch.bfloat16:
                return F.linear(rows, kernel, offset).float()
            # As a convolution it goes to oneDNN. MKL, which has float32 matrix products, is half as fast on AMD.
            image = rows.view(1, 1, -1, x.shape[-1]).permute(0, 3, 1, 2)
            return F.conv2d(image, kernel[..., None, None], offset).permute(0, 2, 3, 1).reshape(*x.shape[:-1], -1)

        return product

    def attend(self, q: Tensor, k: Tensor, v: Tensor, heads: int, padded: Tensor | None = None) -> Tensor:
        """Attention over (batch, steps, width), with nothing attending to the padding."""
        query, key, value = (
            x.unflatten(2, (heads, -1)).transpose(1, 2).to(self.fine_dtype).contiguous() for x in (q, k, v)
        )
        if query.is_cpu and query.dtype == torch.bfloat16 and padded is None:  # twice as fast as the fused kernel
            attended = (query * query.shape[-1] ** -0.5 @ key.mT).softmax(-1) @ value
        else:
            attended = F.scaled_dot_product_attention(
                query, key, value, None if padded is None else ~padded.mT[:, None]
            )
        return attended.transpose(1, 2).flatten(2).to(q.dtype)

    def adopt(self, *modules: nn.Module) -> None:
        """Move frozen modules here."""
        parents = [parent for module in modules for parent in module.to(self.device).modules()]
        for parent in parents if self.int8 else []:
            for name, child in list(parent.named_children()):
                if isinstance(child, nn.Linear):
                    setattr(parent, name, Int8Linear(child.weight, child.bias))


def choose_device(name: str) -> torch.device:
    """Resolve `auto`, `cpu` or `cuda`."""
    if name == "cuda" and not torch.cuda.is_available():
        raise UsageError("device cuda was asked for, but PyTorch finds no CUDA device")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def fast_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 where the hardware has it. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.bfloat16 if native else torch.float32
