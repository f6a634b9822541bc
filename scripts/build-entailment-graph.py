"""Writes judge/judges/embedded/entailment.onnx: DeBERTa-v3-base as a graph with no weights in it.

    pip install onnx && python scripts/build-entailment-graph.py

The weights come from the publisher's safetensors file at load time. The graph is written out by hand because an
exported one projects all 512 relative positions in every layer of every call, which costs as much as 80 more tokens.
Here those projections are constants that onnxruntime folds once, and the last layer computes only the token that the
classifier reads. tests/judges/embedded/test_models.py holds it to the scores that transformers gives.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

TARGET = Path(__file__).parents[1] / "judge/judges/embedded/entailment.onnx"
LAYERS, HEADS, WIDTH, INNER, POSITIONS = 12, 12, 768, 3072, 512
HEAD = WIDTH // HEADS
RUNTIME = "com.microsoft"


class Graph:
    def __init__(self):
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
        tensor = TensorProto(name=name, dims=shape, data_type=TensorProto.FLOAT16, data_location=TensorProto.EXTERNAL)
        tensor.external_data.add(key="location", value="model.safetensors")
        self.tensors[name] = tensor
        self.casts[name] = self.op("Cast", name, to=TensorProto.FLOAT)
        return self.casts[name]

    def dense(self, x, name, inputs=WIDTH, outputs=WIDTH):
        # Unlike MatMul, this takes the matrix as it is stored, which saves transposing every weight at each start.
        matrix = self.weight(f"{name}.weight", outputs, inputs)
        product = self.op("FusedMatMul", x, matrix, transB=1, domain=RUNTIME)
        return self.op("Add", product, self.weight(f"{name}.bias", outputs))

    def norm(self, x, name):
        scale, bias = (self.weight(f"{name}.LayerNorm.{part}", WIDTH) for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, scale, bias, epsilon=1e-7)

    def heads(self, x, order):
        return self.op("Transpose", self.op("Reshape", x, self.constant([0, 0, HEADS, HEAD])), perm=order)

    def first(self, x, axis):
        return self.op("Slice", x, self.constant([0]), self.constant([1]), self.constant([axis]))

    def pick(self, scores, positions):
        """For each pair of tokens, the score of the position that lies between them."""
        shape = self.op("Concat", self.op("Shape", scores, end=2), self.op("Shape", positions), axis=0)
        return self.op("GatherElements", scores, self.op("Expand", positions, shape), axis=3)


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
    scaled = g.op("Add", g.op("Mul", scores, g.constant((3 * HEAD) ** -0.5, np.float32)), "padding")
    mixed = g.op("MatMul", g.op("Softmax", scaled, axis=-1), value)
    return g.op("Reshape", g.op("Transpose", mixed, perm=[0, 2, 1, 3]), g.constant([0, 0, WIDTH]))


def layer(g, number, x, relative):
    name = f"deberta.encoder.layer.{number}"
    queried, positions = (g.first(x, 1), g.first("positions", 0)) if number == LAYERS - 1 else (x, "positions")
    attended = attend(g, f"{name}.attention.self", queried, x, relative, positions)
    x = g.norm(g.op("Add", g.dense(attended, f"{name}.attention.output.dense"), queried), f"{name}.attention.output")
    inner = g.op("Gelu", g.dense(x, f"{name}.intermediate.dense", outputs=INNER))
    return g.norm(g.op("Add", g.dense(inner, f"{name}.output.dense", inputs=INNER), x), f"{name}.output")


def build():
    g = Graph()
    table = g.weight("deberta.encoder.rel_embeddings.weight", POSITIONS, WIDTH)
    relative = g.norm(g.op("Unsqueeze", table, g.constant([0])), "deberta.encoder")
    x = g.norm("words", "deberta.embeddings")
    for number in range(LAYERS):
        x = layer(g, number, x, relative)
    pooled = g.op("Gelu", g.dense(g.op("Squeeze", x, g.constant([1])), "pooler.dense"))
    chances = g.op("Softmax", g.dense(pooled, "classifier", outputs=3), axis=-1)
    inputs = [
        helper.make_tensor_value_info("words", TensorProto.FLOAT, ["batch", "length", WIDTH]),
        helper.make_tensor_value_info("padding", TensorProto.FLOAT, ["batch", 1, 1, "length"]),
        helper.make_tensor_value_info("window", TensorProto.INT64, ["distances"]),
        helper.make_tensor_value_info("positions", TensorProto.INT64, ["length", "length"]),
    ]
    outputs = [helper.make_tensor_value_info(chances, TensorProto.FLOAT, ["batch", 3])]
    graph = helper.make_graph(g.nodes, "entailment", inputs, outputs, list(g.tensors.values()))
    return helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", 20), helper.make_opsetid(RUNTIME, 1)], ir_version=9
    )


if __name__ == "__main__":
    onnx.save(build(), TARGET)
