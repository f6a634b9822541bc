"""Writes the embedded judge's two networks as graphs with no weights in them.

    pip install onnx && python scripts/embedded/build_graphs.py

The weights come from the publishers' safetensors files and adapter.npz at load time. DeBERTa's graph is written out by
hand because an exported one projects all 512 relative positions in every layer of every call, which costs as much as 80
more tokens. Here those projections and the adapter are constants that onnxruntime folds once, and the last layer
computes only the token that the classifier reads. tests/judges/embedded/test_models.py pins the scores of both.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

PACKAGE = Path(__file__).parents[2] / "judge/judges/embedded"
LAYERS, HEADS, POSITIONS = 12, 12, 512


class Graph:
    def __init__(self, width, stored_as, epsilon, adapter=None):
        self.width, self.stored_as, self.epsilon, self.adapter = width, stored_as, epsilon, adapter or {}
        self.nodes, self.tensors, self.casts = [], {}, {}

    def op(self, kind, *inputs, **attributes):
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def constant(self, value, dtype=np.int64):
        name = str(value)
        self.tensors[name] = numpy_helper.from_array(np.array(value, dtype), name)
        return name

    def weight(self, name, *shape):
        if name in self.casts:
            return self.casts[name]
        tensor = TensorProto(name=name, dims=shape, data_type=self.stored_as, data_location=TensorProto.EXTERNAL)
        tensor.external_data.add(key="location", value="model.safetensors")
        self.tensors[name] = tensor
        self.casts[name] = self.op("Cast", name, to=TensorProto.FLOAT)
        return self.casts[name]

    def dense(self, x, name, inputs=None, outputs=None):
        inputs, outputs = inputs or self.width, outputs or self.width
        # onnxruntime transposes and packs a constant matrix once, at the start, which pays for short inputs.
        matrix = self.weight(f"{name}.weight", outputs, inputs)
        if f"{name}.up" in self.adapter:
            up, down = (self.weight(key, *self.adapter[key].shape) for key in (f"{name}.up", f"{name}.down"))
            matrix = self.op("Add", matrix, self.op("MatMul", up, down))
        product = self.op("MatMul", x, self.op("Transpose", matrix))
        return self.op("Add", product, self.weight(f"{name}.bias", outputs))

    def norm(self, x, name):
        scale, bias = (self.weight(f"{name}.LayerNorm.{part}", self.width) for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias, epsilon=self.epsilon)

    def heads(self, x, order):
        return self.op(
            "Transpose", self.op("Reshape", x, self.constant([0, 0, HEADS, self.width // HEADS])), perm=order
        )

    def first(self, x, axis):
        return self.op("Slice", x, self.constant([0]), self.constant([1]), self.constant([axis]))

    def pick(self, scores, positions):
        """For each pair of tokens, the score of the position that lies between them."""
        shape = self.op("Concat", self.op("Shape", scores, end=2), self.op("Shape", positions), axis=0)
        return self.op("GatherElements", scores, self.op("Expand", positions, shape), axis=3)

    def mix(self, scores, value):
        mixed = self.op("MatMul", self.op("Softmax", scores, axis=-1), value)
        return self.op("Reshape", self.op("Transpose", mixed, perm=[0, 2, 1, 3]), self.constant([0, 0, self.width]))

    def finish_layer(self, name, attended, x):
        x = self.norm(
            self.op("Add", self.dense(attended, f"{name}.attention.output.dense"), x), f"{name}.attention.output"
        )
        inner = self.op("Gelu", self.dense(x, f"{name}.intermediate.dense", outputs=4 * self.width))
        return self.norm(
            self.op("Add", self.dense(inner, f"{name}.output.dense", inputs=4 * self.width), x), f"{name}.output"
        )

    def save(self, name, more_inputs, output, shape):
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT, ["batch", "length", self.width]),
            helper.make_tensor_value_info("padding", TensorProto.FLOAT, ["batch", 1, 1, "length"]),
            *(helper.make_tensor_value_info(key, TensorProto.INT64, axes) for key, axes in more_inputs.items()),
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, shape)]
        graph = helper.make_graph(self.nodes, name, inputs, outputs, list(self.tensors.values()))
        versions = [helper.make_opsetid("", 20)]
        onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=9), PACKAGE / f"{name}.onnx")


def attend(g, name, queried, x, relative, positions):
    """Content to content, content to position and position to content, as in the DeBERTa paper."""
    query = g.heads(g.dense(queried, f"{name}.query_proj"), [0, 2, 1, 3])
    key = g.heads(g.dense(x, f"{name}.key_proj"), [0, 2, 1, 3])
    value = g.heads(g.dense(x, f"{name}.value_proj"), [0, 2, 1, 3])
    position_query, position_key = (
        g.heads(g.op("Gather", g.dense(relative, f"{name}.{part}_proj"), "window", axis=1), [0, 2, 3, 1])
        for part in ("query", "key")
    )
    to_content = g.op("MatMul", query, g.op("Transpose", key, perm=[0, 1, 3, 2]))
    to_position = g.pick(g.op("MatMul", query, position_key), positions)
    from_position = g.pick(g.op("MatMul", key, position_query), g.op("Transpose", positions))
    scores = g.op("Sum", to_content, to_position, g.op("Transpose", from_position, perm=[0, 1, 3, 2]))
    scaled = g.op("Add", g.op("Mul", scores, g.constant((3 * g.width // HEADS) ** -0.5, np.float32)), "padding")
    return g.mix(scaled, value)


def build_entailment():
    g = Graph(768, TensorProto.FLOAT16, 1e-7, np.load(PACKAGE / "adapter.npz"))
    table = g.weight("deberta.encoder.rel_embeddings.weight", POSITIONS, g.width)
    relative = g.norm(g.op("Unsqueeze", table, g.constant([0])), "deberta.encoder")
    x = g.norm("words", "deberta.embeddings")
    for number in range(LAYERS):
        name = f"deberta.encoder.layer.{number}"
        queried, positions = (g.first(x, 1), g.first("positions", 0)) if number == LAYERS - 1 else (x, "positions")
        x = g.finish_layer(name, attend(g, f"{name}.attention.self", queried, x, relative, positions), queried)
    pooled = g.op("Gelu", g.dense(g.op("Squeeze", x, g.constant([1])), "pooler.dense"))
    chances = g.op("Softmax", g.dense(pooled, "sides", outputs=4), axis=-1)
    g.save("entailment", {"window": ["distances"], "positions": ["length", "length"]}, chances, ["batch", 4])


def build_similarity():
    """A plain BERT. Its `words` already hold their positions."""
    g = Graph(384, TensorProto.FLOAT, 1e-12)
    x = g.norm("words", "embeddings")
    for number in range(LAYERS):
        name = f"encoder.layer.{number}"
        query, key, value = (
            g.heads(g.dense(x, f"{name}.attention.self.{part}"), order)
            for part, order in (("query", [0, 2, 1, 3]), ("key", [0, 2, 3, 1]), ("value", [0, 2, 1, 3]))
        )
        scores = g.op("Mul", g.op("MatMul", query, key), g.constant((g.width // HEADS) ** -0.5, np.float32))
        x = g.finish_layer(name, g.mix(g.op("Add", scores, "padding"), value), x)
    g.save("similarity", {}, x, ["batch", "length", g.width])


if __name__ == "__main__":
    build_entailment()
    build_similarity()
