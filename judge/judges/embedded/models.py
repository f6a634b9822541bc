"""The two models, on onnxruntime: does one text follow from another, and are two texts about the same thing."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from judge.judges.embedded import files
from judge.judges.embedded.inference import Inference, Pair

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Key = TypeVar("Key")
Value = TypeVar("Value")

_GRAPH = Path(__file__).with_name("entailment.onnx")
_WORDS = "deberta.embeddings.word_embeddings.weight"
_PAD_TO = 4
_BATCH_TOKENS = 384
_REMEMBERED = 20_000
_LONGEST_TEXT = 4000


class Models:
    def __init__(self, paths: Mapping[files.ModelFile, Path]) -> None:
        self._weights = _map_weights(paths[files.ENTAILMENT_WEIGHTS])
        in_graph = {name: weight for name, weight in self._weights.items() if name != _WORDS}
        with ThreadPoolExecutor(usable_cores()) as pool:
            loading = (
                pool.submit(_session, _GRAPH.read_bytes(), in_graph),
                pool.submit(_tokenizer, paths[files.ENTAILMENT_TOKENIZER], 384),
                pool.submit(_session, paths[files.SIMILARITY_GRAPH].read_bytes(), {}),
                pool.submit(_tokenizer, paths[files.SIMILARITY_TOKENIZER], 128),
            )
        self._entailment, self._pair_tokenizer, self._similarity, self._text_tokenizer = (f.result() for f in loading)
        self._inferences: dict[Pair, Inference] = {}
        self._vectors: dict[str, Floats] = {}

    def infer(self, pairs: Sequence[Pair]) -> list[Inference]:
        def tokens(pair: Pair) -> list[int]:
            return list(self._pair_tokenizer.encode(_encodable(pair.premise), _encodable(pair.claim)).ids)

        return _remembered(self._inferences, pairs, tokens, self._infer_batch)

    def similarities(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]]:
        """The cosine of each text with each of the others."""

        def tokens(text: str) -> list[int]:
            return list(self._text_tokenizer.encode(_encodable(text)).ids)

        if not texts or not others:
            return [[] for _ in texts]
        vectors = np.array(_remembered(self._vectors, [*texts, *others], tokens, self._embed_batch))
        cosines: list[list[float]] = np.einsum("id,jd->ij", vectors[: len(texts)], vectors[len(texts) :]).tolist()
        return cosines

    def _infer_batch(self, ids: Integers, mask: Integers) -> list[Inference]:
        positions = _relative_positions(ids.shape[1])
        feed = {
            "words": self._weights[_WORDS][ids].astype(np.float32),
            "padding": ((mask[:, None, None, :] - 1) * 1e9).astype(np.float32),
            "window": np.arange(positions.min(), positions.max() + 1),
            "positions": positions - positions.min(),
        }
        chances = self._entailment.run(None, feed)[0].tolist()
        return [Inference(round(entailed, 3), round(contradicted, 3)) for entailed, _, contradicted in chances]

    def _embed_batch(self, ids: Integers, mask: Integers) -> list[Floats]:
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        summed = (self._similarity.run(None, feed)[0] * mask[:, :, None].astype(np.float32)).sum(axis=1)
        return list(summed / np.linalg.norm(summed, axis=1, keepdims=True))


def _remembered(
    memory: dict[Key, Value],
    keys: Sequence[Key],
    tokens: Callable[[Key], list[int]],
    run: Callable[[Integers, Integers], list[Value]],
) -> list[Value]:
    """Runs the model on what it has not seen lately, a batch on each core."""
    found = {key: value for key in keys if (value := memory.get(key)) is not None}
    batches = _batches({key: tokens(key) for key in dict.fromkeys(keys) if key not in found})
    with ThreadPoolExecutor(usable_cores()) as pool:
        results = pool.map(lambda batch: run(*_padded(list(batch.values()))), batches)
        for batch, values in zip(batches, results, strict=True):
            found.update(zip(batch, values, strict=True))
    if len(memory) > _REMEMBERED:
        memory.clear()
    memory.update(found)
    return [found[key] for key in keys]


def _batches(inputs: Mapping[Key, list[int]]) -> list[dict[Key, list[int]]]:
    """Longest first. An input's padding follows from its own length, so its neighbours can't change its result."""
    ordered = sorted(inputs.items(), key=lambda item: -len(item[1]))
    batches = []
    for width, group in groupby(ordered, key=lambda item: _width(item[1])):
        alike, size = list(group), max(1, _BATCH_TOKENS // width)
        batches += [dict(alike[start : start + size]) for start in range(0, len(alike), size)]
    return batches


def _width(tokens: list[int]) -> int:
    return len(tokens) + -len(tokens) % _PAD_TO


def _padded(rows: list[list[int]]) -> tuple[Integers, Integers]:
    width = _width(rows[0])
    ids = np.array([row + [0] * (width - len(row)) for row in rows], dtype=np.int64)
    return ids, (np.arange(width) < np.array([[len(row)] for row in rows])).astype(np.int64)


def usable_cores() -> int:
    """OMP_NUM_THREADS is how people, and Dask workers, ask a numeric program for fewer."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def _relative_positions(length: int) -> Integers:
    """DeBERTa's row for each pair of tokens: exact up to a distance of 128, and logarithmic beyond."""
    distance = np.arange(length)[:, None] - np.arange(length)
    far = np.ceil(np.log(np.maximum(abs(distance), 128) / 128) / np.log(511 / 128) * 127) + 128
    rows: Integers = np.where(abs(distance) <= 128, distance, far * np.sign(distance)).astype(np.int64) + 256
    return rows


def _encodable(text: str) -> str:
    """Without lone surrogates, and without the brackets that would let a text write the model's own separators."""
    return text[:_LONGEST_TEXT].encode(errors="ignore").decode().replace("[", "(").replace("]", ")")


def _tokenizer(path: Path, longest: int) -> Any:
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.enable_truncation(longest)
    return tokenizer


def _map_weights(path: Path) -> dict[str, NDArray[np.float16]]:
    """A safetensors file is a JSON header and raw tensors. Mapped, it is never written to, nor read in full."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    return {
        name: data[start:][slice(*tensor["data_offsets"])].view(np.float16).reshape(tensor["shape"])
        for name, tensor in json.loads(data[8:start].tobytes()).items()
        if tensor.get("dtype") == "F16"
    }


def _session(graph: bytes, weights: Mapping[str, NDArray[np.float16]]) -> Any:
    # onnxruntime reports to its maker unless this is set before it starts.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # One thread a batch and one batch a core: at these lengths that beats splitting a batch among cores.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(weight) for weight in weights.values()]
    if values:
        options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
