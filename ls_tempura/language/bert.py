"""Turns a BERT encoder's published weights into a quantised ONNX model, so that it runs without PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors.numpy import load_file

_RUNTIME = "com.microsoft"
"""The domain of ONNX Runtime's own operators."""


def convert(weights: Path, config: dict[str, Any], target: Path) -> None:
    """Write a model from the `input_ids` of one unpadded text to its tokens' vectors."""
    graph = _Graph({name.removeprefix("bert."): value for name, value in load_file(weights).items()}, config)
    states = graph.embeddings("input_ids")
    for layer in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{layer}")

    describe = onnx.helper.make_tensor_value_info
    inputs = [describe("input_ids", onnx.TensorProto.INT64, [1, "tokens"])]
    outputs = [describe(states, onnx.TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])]
    model = onnx.helper.make_model(
        onnx.helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[onnx.helper.make_opsetid("", 17), onnx.helper.make_opsetid(_RUNTIME, 1)],
        ir_version=8,
    )
    target.write_bytes(model.SerializeToString())


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def embeddings(self, ids: str) -> str:
        table, scales = _quantise(self._weight("embeddings.word_embeddings.weight"))
        words = self._node("Cast", self._node("Gather", table, ids), to=onnx.TensorProto.FLOAT)
        words = self._node("Mul", words, self._node("Gather", scales[:, None], ids))
        first_segment = self._weight("embeddings.token_type_embeddings.weight")[0]
        places = self._weight("embeddings.position_embeddings.weight") + first_segment
        places_used = self._node("Slice", places, np.zeros(1, np.int64), self._node("Shape", ids, start=1))
        return self._normalised_sum(words, places_used, "embeddings")

    def layer(self, states: str, name: str) -> str:
        parts = [self._dense(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self._node("MultiHeadAttention", *parts, domain=_RUNTIME, num_heads=self.config["num_attention_heads"])
        attended = self._dense(heads, f"{name}.attention.output.dense")
        states = self._normalised_sum(states, attended, f"{name}.attention.output")
        widened = self._node("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=_RUNTIME)
        return self._normalised_sum(states, self._dense(widened, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, states: str, name: str) -> str:
        matrix, scales = _quantise(self._weight(f"{name}.weight"))
        zeros, bias = np.zeros(len(scales), np.int8), self._weight(f"{name}.bias")
        return self._node("DynamicQuantizeMatMul", states, matrix.T, scales, zeros, bias, domain=_RUNTIME)

    def _normalised_sum(self, left: str, right: str, name: str) -> str:
        gain, bias = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        total = self._node("Add", left, right)
        return self._node("LayerNormalization", total, gain, bias, epsilon=self.config["layer_norm_eps"])

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self.weights.pop(name).astype(np.float32, copy=False)

    def _node(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(onnx.helper.make_node(operator, names, [f"node{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def _constant(self, value: NDArray[Any]) -> str:
        self.constants.append(onnx.numpy_helper.from_array(value, f"constant{len(self.constants)}"))
        return self.constants[-1].name


def _quantise(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Quantise with a scale for each row. It uses seven bits, since eight overflow on processors without VNNI."""
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 63
    scaled = matrix / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales
