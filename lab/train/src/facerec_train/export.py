"""Writes a network as ONNX, with BatchNorm folded and only nodes that the importer reads.

PyTorch's own exporter changes its output from release to release, and adds casts and shape
arithmetic that an int8 executor has no use for.
"""

import copy
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch import fx, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval, fuse_linear_bn_eval

from .layers import Network


def export(network: Network, path: Path, metadata: dict[str, str] | None = None) -> None:
    """Writes the file, then checks that ONNX Runtime gets PyTorch's outputs from it."""
    network = copy.deepcopy(network).cpu().eval()
    example = torch.rand(1, 3, *network.input_size, generator=torch.Generator()) * 2 - 1
    with torch.no_grad():
        outputs = network(example)
    outputs = outputs if isinstance(outputs, list) else [outputs]

    def describe(name: str, value: torch.Tensor) -> onnx.ValueInfoProto:
        shape: list[int | str] = list(value.shape)
        if network.any_input_size:
            shape[2:] = [f"{name}_h", f"{name}_w"]
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

    writer = _Writer(_fold_batch_norms(network))
    graph = helper.make_graph(
        writer.nodes,
        type(network).__name__,
        [describe("input", example)],
        [describe(*output) for output in zip(network.output_names, outputs, strict=True)],
        writer.constants,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata or {})
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)

    results = onnxruntime.InferenceSession(path).run(None, {"input": example.numpy()})
    for result, expected in zip(results, outputs, strict=True):
        tolerance = 1e-3 * float(expected.abs().max())
        torch.testing.assert_close(torch.from_numpy(result), expected, rtol=0, atol=tolerance)


def _fold_batch_norms(network: Network) -> Network:
    for block in [module for module in network.modules() if isinstance(module, nn.Sequential)]:
        for index in range(1, len(block)):
            layer, norm = block[index - 1], block[index]
            if isinstance(layer, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                block[index - 1], block[index] = fuse_conv_bn_eval(layer, norm), nn.Identity()
            elif isinstance(layer, nn.Linear) and isinstance(norm, nn.BatchNorm1d):
                block[index - 1], block[index] = fuse_linear_bn_eval(layer, norm), nn.Identity()
    return network


class _Tracer(fx.Tracer):
    def is_leaf_module(self, m: nn.Module, module_qualified_name: str) -> bool:
        return isinstance(m, nn.Conv2d) or super().is_leaf_module(m, module_qualified_name)


class _Writer:
    """Translates a traced network, node by node."""

    def __init__(self, network: Network) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        names: dict[fx.Node, str] = {}
        for node in _Tracer().trace(network).nodes:
            inputs = [names[source] for source in node.all_input_nodes]
            if node.op == "placeholder":
                names[node] = "input"
            elif node.op == "call_module":
                names[node] = self._layer(network.get_submodule(str(node.target)), inputs[0])
            elif node.op == "call_method" and node.target == "add":
                names[node] = self._node("Add", inputs)
            elif node.op == "output":
                renamed = dict(zip(inputs, network.output_names, strict=True))
                for written in self.nodes:
                    written.output[0] = renamed.get(written.output[0], written.output[0])
            else:
                raise NotImplementedError(f"cannot export {node.format_node()}")

    def _layer(self, layer: nn.Module, x: str) -> str:
        match layer:
            case nn.Conv2d():
                bias = torch.zeros(layer.out_channels) if layer.bias is None else layer.bias
                return self._node(
                    "Conv",
                    [x, self._constant(layer.weight), self._constant(bias)],
                    kernel_shape=layer.kernel_size,
                    strides=layer.stride,
                    pads=layer.padding * 2,
                    group=layer.groups,
                )
            case nn.Linear():
                weights = [self._constant(layer.weight), self._constant(layer.bias)]
                return self._node("Gemm", [x, *weights], transB=1)
            case nn.PReLU():
                return self._node("PRelu", [x, self._constant(layer.weight.view(-1, 1, 1))])
            case nn.ReLU():
                return self._node("Relu", [x])
            case nn.Flatten():
                return self._node("Flatten", [x])
            case nn.Upsample(mode="nearest", scale_factor=2):
                scales = self._constant(torch.tensor([1.0, 1.0, 2.0, 2.0]))
                return self._node(
                    "Resize",
                    [x, "", scales],
                    mode="nearest",
                    nearest_mode="floor",
                    coordinate_transformation_mode="asymmetric",
                )
            case nn.Identity() | nn.Dropout():
                return x
        raise NotImplementedError(f"cannot export {layer}")

    def _node(self, kind: str, inputs: list[str], **attributes: Any) -> str:
        name = f"{kind.lower()}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, **attributes))
        return name

    def _constant(self, values: torch.Tensor) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(values.detach().contiguous().numpy(), name))
        return name
