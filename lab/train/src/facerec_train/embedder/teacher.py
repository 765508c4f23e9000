"""The network that distillation learns from."""

import sys
from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

from ..layers import fast_precision
from ..photos import CROP
from .foreign import ForeignNetwork, cut
from .networks import FEATURES, STRIDES, WINDOW

Attributes = dict[str, Any]


def _conv(a: Attributes, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    padding, dilation = a.get("pads", [0, 0])[:2], a.get("dilations", 1)
    return torch.conv2d(x, weight, bias, a.get("strides", 1), padding, dilation, a.get("group", 1))


def _batch_norm(a: Attributes, x: Tensor, *statistics: Tensor) -> Tensor:
    scale, bias, mean, variance = statistics
    return functional.batch_norm(x, mean, variance, scale, bias, eps=a.get("epsilon", 1e-5))


def _reshape(_: Attributes, x: Tensor, shape: Tensor) -> Tensor:
    return x.reshape(len(x), *shape.tolist()[1:])


# The usual forms of the usual operators. Any other form shows in the check against ONNX Runtime.
OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Conv": _conv,
    "BatchNormalization": _batch_norm,
    "Reshape": _reshape,
    "Gemm": lambda a, x, w, b=None: functional.linear(x, w if a.get("transB") else w.T, b),
    "MatMul": lambda _, x, y: x @ y,
    "PRelu": lambda _, x, slopes: x.prelu(slopes.flatten().to(x.dtype)),
    "Relu": lambda _, x: x.relu(),
    "Sigmoid": lambda _, x: x.sigmoid(),
    "Add": lambda _, x, y: x + y,
    "Sub": lambda _, x, y: x - y,
    "Mul": lambda _, x, y: x * y,
    "Div": lambda _, x, y: x / y,
    "Concat": lambda a, *parts: torch.cat(parts, a["axis"]),
    "Flatten": lambda _, x: x.flatten(1),
    "GlobalAveragePool": lambda _, x: x.mean((2, 3), keepdim=True),
    "Dropout": lambda _, x, *rest: x,
    "Identity": lambda _, x: x,
}


class Graph:
    """An ONNX graph run by PyTorch, so on the training device and with its inner maps in reach."""

    def __init__(self, network: ForeignNetwork, device: torch.device) -> None:
        graph = onnx.load(network.path).graph
        self.input_name, self.output_name = network.input_name, graph.output[0].name
        self.constants = {
            tensor.name: torch.tensor(numpy_helper.to_array(tensor), device=device)
            for tensor in graph.initializer
        }
        self.nodes = [
            (node, {a.name: helper.get_attribute_value(a) for a in node.attribute}) for node in graph.node
        ]
        self.last_reader = {name: at for at, node in enumerate(graph.node) for name in node.input}

    def __call__(self, x: Tensor) -> tuple[Tensor, dict[int, Tensor]]:
        """The output, and by height the last map: the last residual sum, where there is one."""
        values = {**self.constants, self.input_name: x.contiguous(memory_format=torch.channels_last)}
        maps: dict[int, Tensor] = {}
        sums: dict[int, Tensor] = {}
        for at, (node, attributes) in enumerate(self.nodes):
            result = OPERATORS[node.op_type](attributes, *(values[n] for n in node.input if n))
            values[node.output[0]] = result
            if result.ndim == 4:
                (sums if node.op_type == "Add" else maps)[result.shape[2]] = result
            for name in node.input:
                if self.last_reader[name] == at and name != self.output_name:
                    values.pop(name, None)
        return values[self.output_name].flatten(1), maps | sums


class Teacher:
    """Any ONNX embedder. One that `Graph` cannot run is left to ONNX Runtime, and gives no maps."""

    def __init__(self, network: ForeignNetwork, device: torch.device) -> None:
        self.network = network
        generator = torch.Generator().manual_seed(0)
        probe = (255 * torch.rand(2, 3, CROP, CROP, generator=generator)).to(device)
        expected = network(probe)
        self.graph = self._faithful_graph(probe, expected)
        # A teacher of another size is turned into the student's space. That keeps its cosines:
        # exactly if it is smaller, and roughly if it is larger.
        basis = torch.eye(expected.shape[1], FEATURES)
        if expected.shape[1] != FEATURES:
            nn.init.orthogonal_(basis, generator=generator)
        self.basis = basis.to(device)
        self.widths = {stride: maps.shape[1] for stride, maps in self(probe)[1].items()}

    @torch.no_grad()
    def __call__(self, crops: Tensor) -> tuple[Tensor, dict[int, Tensor]]:
        """Directions, and by stride the maps that cover the student's window."""
        if self.graph is None:
            return functional.normalize(self.network(crops) @ self.basis), {}
        inputs = self.network.prepare(crops)
        with fast_precision(inputs):
            features, by_height = self.graph(inputs)
        maps = {}
        for stride in STRIDES:
            if (found := by_height.get(self.network.size[0] // stride)) is not None:
                size = (WINDOW[3] // stride, WINDOW[2] // stride)
                maps[stride] = cut(found, self.network.window, WINDOW, size)
        return functional.normalize(features.float() @ self.basis), maps

    def _faithful_graph(self, probe: Tensor, expected: Tensor) -> Graph | None:
        try:
            graph = Graph(self.network, probe.device)
            error = graph(self.network.prepare(probe))[0] - expected
            if error.norm() < 0.02 * expected.norm():
                return graph
        except (KeyError, TypeError, RuntimeError):
            pass
        print(
            f"{self.network.path}: PyTorch cannot run this graph, so ONNX Runtime does: "
            "slower, and without hints from its inner maps",
            file=sys.stderr,
        )
        return None
