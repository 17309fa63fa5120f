"""Matrix products in 8-bit integers, by onnxruntime, whose kernels are fast on x86 and ARM alike."""

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

# Seven bits: on x86 without VNNI, onnxruntime adds pairs of products in 16 bits, which full-range weights overflow.
_LARGEST_WEIGHT = 63
_TINY = 1e-12
_BLOCK = 128  # rows


def open_session(model: bytes | str) -> onnxruntime.InferenceSession:
    """A session that computes in whichever thread calls it."""
    onnxruntime.disable_telemetry_events()  # Windows builds ignore the environment variable
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # each of many sessions would keep its own largest output
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    session._model_bytes = None  # a second copy of the weights, kept for a change of providers
    return session


def _peaks(rows: Tensor) -> Tensor:
    return torch.maximum(rows.amax(-1, keepdim=True), -rows.amin(-1, keepdim=True)).clamp_(min=_TINY)


class Int8Linear(nn.Module):
    """Stands in for `F.linear` with these weights, on float32.

    Each row of the input has its own scale, so that a loud frame does not round a quiet one away.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        # In NumPy and in blocks: PyTorch's aligned temporaries would leave the heap full of holes.
        rows, scale = weight.numpy(), _peaks(weight).numpy() / _LARGEST_WEIGHT
        rounded = np.empty(rows.shape[::-1], np.int8)
        for block in (slice(start, start + _BLOCK) for start in range(0, len(rows), _BLOCK)):
            rounded[:, block] = np.rint(rows[block] / scale[block]).astype(np.int8).T
        constants = {"weight": rounded, "scale": scale[:, 0]}
        graph = helper.make_graph(
            [helper.make_node("DynamicQuantizeMatMul", ["x", *constants], ["y"], domain="com.microsoft")],
            "product",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, None)],
            [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
            [numpy_helper.from_array(value, name) for name, value in constants.items()],
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self._session = open_session(helper.make_model(graph, opset_imports=versions, ir_version=9).SerializeToString())
        self._bias = torch.zeros(len(weight)) if bias is None else bias.clone()

    def forward(self, x: Tensor) -> Tensor:
        peaks = _peaks(x)
        y = torch.from_numpy(self._session.run(None, {"x": (x * peaks.reciprocal()).contiguous().numpy()})[0])
        return torch.addcmul(self._bias, y, peaks, out=y)
