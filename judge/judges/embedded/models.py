"""The two models, on onnxruntime: does one text follow from another, and what do a text and its words mean."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from judge.judges.embedded import files
from judge.judges.embedded.text import content_spans

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Key = TypeVar("Key")
Value = TypeVar("Value")

ADAPTER = Path(__file__).with_name("adapter.npz")
_TYPES = {"F16": np.float16, "F32": np.float32}
_BRACKETS = str.maketrans("[]<>", "()‹›")
_PAD_TO = 4
_BATCH_TOKENS = 384
_REMEMBERED = 5_000
_LONGEST_TEXT = 4000


class Inference(NamedTuple):
    """The model's chances that a premise entails a claim, that it contradicts it, and that nothing is claimed."""

    entailed: float
    contradicted: float
    idle: float = 0


class Embedding(NamedTuple):
    """Unit vectors, alike for texts that mean the same in any language."""

    whole: Floats
    words: Floats
    """A row for each content word, in order."""


class LocalModels:
    """Safe to share between threads."""

    def __init__(self, paths: Mapping[files.ModelFile, Path]) -> None:
        self._deberta = map_weights(paths[files.ENTAILMENT_WEIGHTS])
        self._bert = map_weights(paths[files.SIMILARITY_WEIGHTS])
        # One after another, so that each reuses the memory that the one before needed only to load.
        self._entailment = _session("entailment.onnx", self._deberta | dict(np.load(ADAPTER)))
        self._similarity = _session("similarity.onnx", self._bert)
        self._pair_tokenizer = load_tokenizer(paths[files.ENTAILMENT_TOKENIZER], 384)
        self._text_tokenizer = load_tokenizer(paths[files.SIMILARITY_TOKENIZER], 192)
        self._inferences: dict[tuple[str, str], Inference] = {}
        self._meanings: dict[str, Embedding] = {}

    def infer(self, premise: str, claim: str) -> Inference:
        pair = (premise, claim)
        return _remembered(self._inferences, [pair], lambda _: {pair: self._infer(*pair)})[0]

    def meanings(self, texts: Sequence[str]) -> list[Embedding]:
        return _remembered(self._meanings, texts, self._embed)

    def closeness(self, text: str, others: Sequence[str]) -> list[float]:
        """The cosine of the text with each of the others."""
        own, *rest = self.meanings([text, *others])
        return [float(own.whole @ other.whole) for other in rest]

    def _infer(self, premise: str, claim: str) -> Inference:
        ids = np.array([self._pair_tokenizer.encode(encodable(premise), encodable(claim)).ids])
        positions = relative_positions(ids.shape[1])
        feed = {
            "words": self._deberta["deberta.embeddings.word_embeddings.weight"][ids].astype(np.float32),
            "padding": np.zeros((1, 1, 1, ids.shape[1]), np.float32),
            "window": np.arange(positions.min(), positions.max() + 1),
            "positions": positions - positions.min(),
        }
        entailed, _, contradicted, idle = self._entailment.run(None, feed)[0][0].astype(float).round(3).tolist()
        return Inference(entailed, contradicted, idle)

    def _embed(self, texts: Sequence[str]) -> dict[str, Embedding]:
        words, places, kinds = (
            self._bert[f"embeddings.{part}_embeddings.weight"] for part in ("word", "position", "token_type")
        )
        encoded = {text: self._text_tokenizer.encode(encodable(text)) for text in texts}
        found = {}
        for batch in _batches({text: encoding.ids for text, encoding in encoded.items()}):
            ids, mask = _padded(list(batch.values()))
            padding = ((mask[:, None, None, :] - 1) * 1e9).astype(np.float32)
            feed = {"words": words[ids] + places[: ids.shape[1]] + kinds[0], "padding": padding}
            for text, tokens in zip(batch, self._similarity.run(None, feed)[0], strict=True):
                found[text] = _meaning(text, tokens[: len(batch[text])], np.array(encoded[text].offsets))
        return found


def _meaning(text: str, tokens: Floats, offsets: Integers) -> Embedding:
    spans = np.array(content_spans(text), dtype=np.int64).reshape(-1, 2)
    within = (offsets[:, 0] < spans[:, 1:]) & (offsets[:, 1] > spans[:, :1])
    rows = np.vstack([tokens.sum(axis=0), within.astype(np.float32) @ tokens])
    rows /= np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return Embedding(rows[0], rows[1:])


def _remembered(
    memory: dict[Key, Value], keys: Sequence[Key], work_out: Callable[[list[Key]], dict[Key, Value]]
) -> list[Value]:
    found = {key: value for key in keys if (value := memory.get(key)) is not None}
    if missing := [key for key in dict.fromkeys(keys) if key not in found]:
        found |= work_out(missing)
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


def relative_positions(length: int) -> Integers:
    """DeBERTa's row for each pair of tokens: exact up to a distance of 128, and logarithmic beyond."""
    distance = np.arange(length)[:, None] - np.arange(length)
    far = np.ceil(np.log(np.maximum(abs(distance), 128) / 128) / np.log(511 / 128) * 127) + 128
    rows: Integers = np.where(abs(distance) <= 128, distance, far * np.sign(distance)).astype(np.int64) + 256
    return rows


def encodable(text: str) -> str:
    """Without lone surrogates, and without the brackets that would let a text write the model's own separators."""
    return text[:_LONGEST_TEXT].encode(errors="replace").decode().translate(_BRACKETS)


def load_tokenizer(path: Path, longest: int) -> Any:
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_padding()
    tokenizer.enable_truncation(longest)
    return tokenizer


def map_weights(path: Path) -> dict[str, NDArray[Any]]:
    """A safetensors file is a JSON header and raw tensors. Mapped, it is never written to, nor read in full."""
    data = np.asarray(np.memmap(path, mode="r"))
    start = 8 + int.from_bytes(data[:8].tobytes(), "little")
    return {
        name: data[start:][slice(*tensor["data_offsets"])].view(_TYPES[tensor["dtype"]]).reshape(tensor["shape"])
        for name, tensor in json.loads(data[8:start].tobytes()).items()
        if tensor.get("dtype") in _TYPES
    }


def _session(name: str, weights: Mapping[str, NDArray[Any]]) -> Any:
    # onnxruntime reports to its maker unless this is set before it starts.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # One thread a reply and one reply a core: at these lengths that beats splitting a batch among cores.
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    graph = Path(__file__).with_name(name).read_bytes()
    used = {key: onnxruntime.OrtValue.ortvalue_from_numpy(weights[key]) for key in weights if key.encode() in graph}
    options.add_external_initializers(list(used), list(used.values()))
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
