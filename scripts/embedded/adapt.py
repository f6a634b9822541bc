"""Teaches the entailment model to check a reply's claims, and writes adapter.npz.

    pip install torch && python scripts/embedded/adapt.py

The published weights stay as they are. The top layers get low-rank corrections (LoRA), and the classifier a fourth
class for what claims nothing. It is seeded, and takes about an hour of one core. Run train.py after it.
"""

import random

import numpy as np
import torch
from claims import MARKS, blocks
from torch.nn import functional

from judge.judges.embedded import files, models
from judge.judges.embedded.evidence import Sources, as_premise

LAYERS, HEADS, WIDTH = 12, 12, 768
ADAPTED_FROM, RANK = 7, 8
EPOCHS, BATCH, LEARNING_RATE = 2, 16, 1e-3
SHARE_DISTRACTED = 0.15
SIDES = list(MARKS.values())
PARTS = (
    *(f"attention.self.{part}_proj" for part in ("query", "key", "value")),
    *(f"{part}.dense" for part in ("attention.output", "intermediate", "output")),
)


class Network:
    """The same network as build_graphs.py writes."""

    def __init__(self, path):
        stored = models.map_weights(path)
        self.words = stored.pop("deberta.embeddings.word_embeddings.weight")
        self.fixed = {name: torch.tensor(tensor.astype(np.float32)) for name, tensor in stored.items()}
        self.relative = self.norm(self.fixed["deberta.encoder.rel_embeddings.weight"], "deberta.encoder")
        # The new class starts as a copy of "neutral".
        self.learned = {f"sides.{part}": self.fixed[f"classifier.{part}"][[0, 1, 2, 1]] for part in ("weight", "bias")}
        for name in (f"deberta.encoder.layer.{n}.{part}" for n in range(ADAPTED_FROM, LAYERS) for part in PARTS):
            outputs, inputs = self.fixed[f"{name}.weight"].shape
            self.learned[f"{name}.down"] = torch.randn(RANK, inputs) / inputs**0.5
            self.learned[f"{name}.up"] = torch.zeros(outputs, RANK)
        for tensor in self.learned.values():
            tensor.requires_grad_()

    def dense(self, x, name):
        y = functional.linear(x, self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"])
        if f"{name}.up" in self.learned:
            y = y + x @ self.learned[f"{name}.down"].T @ self.learned[f"{name}.up"].T
        return y

    def norm(self, x, name):
        scale, bias = (self.fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, [WIDTH], scale, bias, 1e-7)

    def attend(self, name, queried, x, padding):
        def heads(source, part):
            return self.dense(source, f"{name}.{part}_proj").unflatten(-1, (HEADS, -1)).transpose(1, 2)

        def pick(scores, rows):
            return scores.gather(3, rows.expand(*scores.shape[:2], -1, -1))

        positions = torch.tensor(models.relative_positions(x.shape[1])[: queried.shape[1]])
        window, positions = self.relative[None, positions.min() : positions.max() + 1], positions - positions.min()
        query, key = heads(queried, "query"), heads(x, "key")
        to_position = pick(query @ heads(window, "key").mT, positions)
        from_position = pick(key @ heads(window, "query").mT, positions.T).mT
        scores = (query @ key.mT + to_position + from_position) / (3 * WIDTH / HEADS) ** 0.5 + padding
        return (scores.softmax(-1) @ heads(x, "value")).transpose(1, 2).flatten(2)

    def layers(self, rows, numbers):
        x = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).float()
        padding = -1e9 * (torch.arange(x.shape[1]) >= torch.tensor([len(row) for row in rows])[:, None, None, None])
        for number in numbers:
            name = f"deberta.encoder.layer.{number}"
            queried = x[:, :1] if number == LAYERS - 1 else x
            attended = self.attend(f"{name}.attention.self", queried, x, padding)
            x = self.norm(self.dense(attended, f"{name}.attention.output.dense") + queried, f"{name}.attention.output")
            inner = functional.gelu(self.dense(x, f"{name}.intermediate.dense"))
            x = self.norm(self.dense(inner, f"{name}.output.dense") + x, f"{name}.output")
        return x

    @torch.no_grad()
    def lower(self, batch):
        """The layers that never change, so each example goes through them once."""
        rows = [self.norm(torch.tensor(self.words[ids]).float(), "deberta.embeddings") for ids in batch]
        return [x[: len(ids)].half() for ids, x in zip(batch, self.layers(rows, range(ADAPTED_FROM)), strict=True)]

    def upper(self, rows):
        pooled = functional.gelu(self.dense(self.layers(rows, range(ADAPTED_FROM, LAYERS))[:, 0], "pooler.dense"))
        return functional.linear(pooled, self.learned["sides.weight"], self.learned["sides.bias"])


def examples(kept_back):
    """Some get another block's evidence beside their own, as retrieval brings what is beside the point too."""
    previous = []
    for block in blocks():
        for claim, side in block.claims if block.is_kept_back == kept_back else ():
            draw, documents = random.Random(claim), block.documents
            if draw.random() < SHARE_DISTRACTED:
                documents = draw.choice([previous + documents, documents + previous])
            yield as_premise(Sources(documents).statements), claim, SIDES.index(side)
        previous = [text for text in block.documents[:1] if not text.startswith(("{", "["))]


def batches(rows, draw):
    """Lists of places in `rows`, of about one length each."""
    ordered = sorted(range(len(rows)), key=lambda place: len(rows[place]) + 6 * draw.random())
    found = [ordered[start : start + BATCH] for start in range(0, len(ordered), BATCH)]
    draw.shuffle(found)
    return found


def prepared(network, tokenizer, kept_back):
    premises, claims, sides = zip(*examples(kept_back), strict=True)
    ids = [tokenizer.encode(*map(models.encodable, pair)).ids for pair in zip(premises, claims, strict=True)]
    rows = {}
    for batch in batches(ids, random.Random(0)):
        rows |= zip(batch, network.lower([ids[place] for place in batch]), strict=True)
    return [rows[place] for place in range(len(ids))], torch.tensor(sides)


@torch.no_grad()
def share_right(network, rows, sides):
    found = ((network.upper([rows[place] for place in batch]), batch) for batch in batches(rows, random.Random(0)))
    return sum(int((scores.argmax(1) == sides[batch]).sum()) for scores, batch in found) / len(rows)


def adapt(network, taught, kept_back):
    (rows, sides), draw = taught, random.Random(0)
    epochs = [batches(rows, draw) for _ in range(EPOCHS)]
    optimiser = torch.optim.AdamW(network.learned.values(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, sum(map(len, epochs)), pct_start=0.06, anneal_strategy="linear", cycle_momentum=False
    )
    for epoch in epochs:
        for batch in epoch:
            scores = network.upper([rows[place] for place in batch])
            functional.cross_entropy(scores, sides[batch], label_smoothing=0.02).backward()
            torch.nn.utils.clip_grad_norm_(network.learned.values(), 1)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        print(f"{len(rows)} examples; {share_right(network, *kept_back):.1%} of those kept back are right", flush=True)
        np.savez_compressed(models.ADAPTER, **{name: t.detach().half().numpy() for name, t in network.learned.items()})


if __name__ == "__main__":
    torch.manual_seed(0)
    paths = files.locate(None, show_progress=True)
    network = Network(paths[files.ENTAILMENT_WEIGHTS])
    tokenizer = models.load_tokenizer(paths[files.ENTAILMENT_TOKENIZER], 384)
    adapt(network, prepared(network, tokenizer, kept_back=False), prepared(network, tokenizer, kept_back=True))
