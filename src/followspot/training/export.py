"""PyTorch functions to ONNX graphs, in float or int8."""

import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from followspot.outputs import replacing
from followspot.trackers.runtime import onnxruntime  # noqa: F401  (turns telemetry off before the next import)

from onnxruntime import quantization  # isort: skip

Feed = Mapping[str, Tensor]


class _Graph(nn.Module):
    def __init__(self, network: nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.network, self.function = network, function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


def to_onnx(
    network: nn.Module,
    function: Callable[..., Any],
    example: Feed,
    outputs: Sequence[str],
) -> onnx.ModelProto:
    """Traces `function`, which uses the weights of `network`, and folds its constants."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")
        path = Path(folder, "graph.onnx")
        torch.onnx.export(
            _Graph(network, function).eval(),
            tuple(example.values()),
            path,
            input_names=list(example),
            output_names=outputs,
            opset_version=17,
            dynamo=False,
        )
        quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
        return onnx.load(path)


class _Examples(quantization.CalibrationDataReader):
    def __init__(self, feeds: Iterable[Feed]) -> None:
        self._feeds = iter(feeds)

    def get_next(self) -> dict[str, Any] | None:
        feed = next(self._feeds, None)
        return {name: tensor.numpy() for name, tensor in feed.items()} if feed else None


def as_convolution(norm: nn.Module) -> nn.Conv2d:
    """A batch normalisation that follows an activation folds into no layer, but as a convolution it runs in int8."""
    state = norm.state_dict()
    scale = state["weight"] / (state["running_var"] + 1e-5).sqrt()
    convolution = nn.Conv2d(len(scale), len(scale), 1, groups=len(scale))
    bias = state["bias"] - scale * state["running_mean"]
    convolution.load_state_dict({"weight": scale.view(-1, 1, 1, 1), "bias": bias})
    return convolution


def to_int8(graph: onnx.ModelProto, feeds: Iterable[Feed], operators: list[str] | None = None) -> onnx.ModelProto:
    """Quantises a graph, or these kinds of its operators, with ranges measured on `feeds`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.onnx")
        onnx.save(graph, path)
        quantization.quantize_static(
            path,
            path,
            _Examples(feeds),
            op_types_to_quantize=operators,
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            reduce_range=True,  # 7-bit weights: without VNNI, sums of 8-bit products saturate
            extra_options={"CalibMovingAverage": True},
        )
        return onnx.load(path)


def dense_to_int8(graph: onnx.ModelProto) -> onnx.ModelProto:
    """Quantises dense layers. A transformer's ranges vary too much to fix, so they are found at run time."""
    if not any(node.op_type == "Gemm" for node in graph.graph.node):
        return graph
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "graph.onnx")
        quantization.quantize_dynamic(graph, path, ["MatMul"], per_channel=True, reduce_range=True)
        return onnx.load(path)


def take_bytes(graph: onnx.ModelProto, name: str, centre: int, scale: float) -> onnx.ModelProto:
    """Makes an int8 graph's input, (pixel - centre) / scale in NCHW, take uint8 pixels in NHWC as they are."""
    body = graph.graph
    quantise = _consumer(body, name)
    constants = {tensor.name: tensor for tensor in body.initializer}
    step, zero = (constants[key] for key in quantise.input[1:])
    change = numpy_helper.to_array(step) * scale
    convolution = _consumer(body, _consumer(body, quantise.output[0]).output[0])
    # A bias is stored in units of the input's step, so it has to follow that step.
    bias, bias_step = (
        constants[key] for key in next(n for n in body.node if convolution.input[2] in n.output).input[:2]
    )
    for tensor, value in (
        (step, np.float32(1 / scale)),
        (zero, np.uint8(centre)),
        (bias, np.round(numpy_helper.to_array(bias) * change).astype(np.int32)),
        (bias_step, numpy_helper.to_array(bias_step) / change),
    ):
        tensor.CopyFrom(numpy_helper.from_array(np.asarray(value), tensor.name))
    quantise.CopyFrom(helper.make_node("Transpose", [name], quantise.output, perm=[0, 3, 1, 2]))
    entry = next(value for value in body.input if value.name == name)
    batch, channels, height, width = (axis.dim_value for axis in entry.type.tensor_type.shape.dim)
    entry.CopyFrom(helper.make_tensor_value_info(name, onnx.TensorProto.UINT8, [batch, height, width, channels]))
    return graph


def take_fourth_channel(graph: onnx.ModelProto, name: str) -> onnx.ModelProto:
    """After `take_bytes`: each pixel gets a byte with no weight, as the quick int8 kernel reads channels in fours."""
    body = graph.graph
    between = [_consumer(body, name).output[0]]
    between.append(_consumer(body, between[0]).output[0])
    restored = next(node for node in body.node if _consumer(body, between[1]).input[1] in node.output)
    weights = next(tensor for tensor in body.initializer if tensor.name == restored.input[0])
    padded = np.pad(numpy_helper.to_array(weights), [(0, 0), (0, 1), (0, 0), (0, 0)])
    weights.CopyFrom(numpy_helper.from_array(padded, weights.name))
    next(value for value in body.input if value.name == name).type.tensor_type.shape.dim[3].dim_value = 4
    for value in [value for value in body.value_info if value.name in (*between, *restored.output, weights.name)]:
        body.value_info.remove(value)
    return graph


def _consumer(body: onnx.GraphProto, name: str) -> onnx.NodeProto:
    return next(node for node in body.node if name in node.input)


def save_graph(graph: onnx.ModelProto, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_bytes(graph.SerializeToString())
