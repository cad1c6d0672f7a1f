"""Turns a BERT encoder's published weights into a quantised ONNX model, so that it runs without PyTorch."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from safetensors.numpy import load_file

from ls_tempura.language.graphs import RUNTIME, Graph, quantised_by_text


def convert(weights: Path, config: dict[str, Any], target: Path) -> None:
    """Write a model from the `input_ids` of unpadded texts of one length to their tokens' vectors."""
    graph = _Bert({name.removeprefix("bert."): value for name, value in load_file(weights).items()}, config)
    states = graph.embeddings("input_ids")
    for layer in range(config["num_hidden_layers"]):
        states = graph.layer(states, f"encoder.layer.{layer}")

    describe = onnx.helper.make_tensor_value_info
    inputs = [describe("input_ids", onnx.TensorProto.INT64, ["texts", "tokens"])]
    outputs = [describe(states, onnx.TensorProto.FLOAT, ["texts", "tokens", config["hidden_size"]])]
    model = onnx.helper.make_model(
        onnx.helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.constants),
        opset_imports=[onnx.helper.make_opsetid("", 17)],
        ir_version=8,
    )
    target.write_bytes(quantised_by_text(model))


class _Bert(Graph):
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, weights: dict[str, NDArray[Any]], config: dict[str, Any]) -> None:
        super().__init__("bert")
        self.weights = weights
        self.config = config

    def embeddings(self, ids: str) -> str:
        table, scales = _quantise(self._weight("embeddings.word_embeddings.weight"))
        words = self.node("Cast", self.node("Gather", table, ids), to=onnx.TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", scales[:, None], ids))
        first_segment = self._weight("embeddings.token_type_embeddings.weight")[0]
        places = self._weight("embeddings.position_embeddings.weight") + first_segment
        places_used = self.node("Slice", places, np.zeros(1, np.int64), self.node("Shape", ids, start=1))
        return self._normalised_sum(words, places_used, "embeddings")

    def layer(self, states: str, name: str) -> str:
        parts = [self._dense(states, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        heads = self.node("MultiHeadAttention", *parts, domain=RUNTIME, num_heads=self.config["num_attention_heads"])
        attended = self._dense(heads, f"{name}.attention.output.dense")
        states = self._normalised_sum(states, attended, f"{name}.attention.output")
        widened = self.node("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=RUNTIME)
        return self._normalised_sum(states, self._dense(widened, f"{name}.output.dense"), f"{name}.output")

    def _dense(self, states: str, name: str) -> str:
        matrix, scales = _quantise(self._weight(f"{name}.weight"))
        quantised, scale, zero = outputs = [f"{name}.{output}" for output in ("quantised", "scale", "zero")]
        self.nodes.append(onnx.helper.make_node("DynamicQuantizeLinear", [states], outputs))
        products = self.node("Cast", self.node("MatMulInteger", quantised, matrix.T, zero), to=onnx.TensorProto.FLOAT)
        scaled = self.node("Mul", products, self.node("Mul", scale, scales))
        return self.node("Add", scaled, self._weight(f"{name}.bias"))

    def _normalised_sum(self, left: str, right: str, name: str) -> str:
        gain, bias = self._weight(f"{name}.LayerNorm.weight"), self._weight(f"{name}.LayerNorm.bias")
        total = self.node("Add", left, right)
        return self.node("LayerNormalization", total, gain, bias, epsilon=self.config["layer_norm_eps"])

    def _weight(self, name: str) -> NDArray[np.float32]:
        return self.weights.pop(name).astype(np.float32, copy=False)


def _quantise(matrix: NDArray[np.float32]) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Quantise with a scale for each row. It uses seven bits, since eight overflow on processors without VNNI."""
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / 63
    scaled = matrix / scales[:, None]
    return np.rint(scaled, out=scaled).astype(np.int8), scales
