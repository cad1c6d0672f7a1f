"""Builds ONNX graphs, and rewrites a quantised encoder so that a batch of texts gets the vectors that each gets alone.

ONNX's dynamic quantisation takes one scale for a whole batch, so its texts would affect each other. Running them one
at a time instead takes nearly twice as long, since every text then reads all the weights from memory.
"""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike

RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""


class Graph:
    """Nodes and constants, whose names begin with `prefix`."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def node(self, operator: str, *inputs: ArrayLike, output: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its result. An input is a name, or else a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = output or f"{self.prefix}-node{len(self.nodes)}"
        self.nodes.append(onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def constant(self, value: ArrayLike) -> str:
        name = f"{self.prefix}-constant{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(value), name))
        return name


def quantised_by_text(model: onnx.ModelProto) -> bytes:
    """Give the model a scale for each text. What it quantises must have the axes (text, token, feature)."""
    graph = Graph("by-text")
    weights = {tensor.name: tensor for tensor in model.graph.initializer}
    for node in model.graph.node:
        if node.op_type == "DynamicQuantizeLinear":
            _quantise(graph, *node.input, *node.output)
        elif node.op_type == "MatMulInteger":
            # The operator takes only one zero point, so each text's is subtracted after it. The weights' own are zero.
            states, matrix, zero = node.input[:3]
            sums = onnx.numpy_helper.to_array(weights[matrix]).sum(axis=0, dtype=np.int32)
            offsets = graph.node("Mul", graph.node("Cast", zero, to=onnx.TensorProto.INT32), sums)
            graph.node("Sub", graph.node("MatMulInteger", states, matrix), offsets, output=node.output[0])
        else:
            graph.nodes.append(node)
    model.graph.ClearField("node")
    model.graph.ClearField("value_info")
    model.graph.node.extend(graph.nodes)
    model.graph.initializer.extend(graph.constants)
    model.opset_import.append(onnx.helper.make_opsetid(RUNTIME, 1))
    return bytes(model.SerializeToString())


def _quantise(graph: Graph, states: str, quantised: str, scale: str, zero: str) -> None:
    """The steps of `DynamicQuantizeLinear`, for each text apart."""
    low, high = (
        graph.node(end, graph.node(f"Reduce{end}", states, axes=[1, 2]), np.float32(0)) for end in ("Min", "Max")
    )
    graph.node("Div", graph.node("Sub", high, low), np.float32(255), output=scale)
    steps = graph.node("Round", graph.node("Div", graph.node("Neg", low), scale))
    graph.node("Cast", steps, to=onnx.TensorProto.UINT8, output=zero)
    flat = (graph.node("Reshape", values, np.array([-1], np.int64)) for values in (scale, zero))
    graph.node("QuantizeLinear", states, *flat, axis=0, domain=RUNTIME, output=quantised)
