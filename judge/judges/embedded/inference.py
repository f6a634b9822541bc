"""How a dimension talks to the models. It yields its questions, so that those of many replies share batches."""

from collections.abc import Generator, Sequence
from typing import NamedTuple, Protocol, TypeVar

Result = TypeVar("Result")


class Pair(NamedTuple):
    premise: str
    claim: str


class Inference(NamedTuple):
    """The model's chances that the premise entails the claim, and that it contradicts it."""

    entailed: float
    contradicted: float


Inquiry = Generator[list[Pair], list[Inference], Result]


class Similarities(Protocol):
    def __call__(self, texts: Sequence[str], others: Sequence[str]) -> list[list[float]]: ...


def together(inquiries: Sequence[Inquiry[Result]]) -> Inquiry[list[Result]]:
    """Runs inquiries side by side, and asks the next questions of them all at once."""
    results: dict[int, Result] = {}
    asked: dict[int, list[Pair]] = {}

    def advance(index: int, answers: list[Inference] | None) -> None:
        try:
            asked[index] = next(inquiries[index]) if answers is None else inquiries[index].send(answers)
        except StopIteration as end:
            results[index] = end.value
            asked.pop(index, None)

    for index in range(len(inquiries)):
        advance(index, None)
    while asked:
        answers = iter((yield [pair for pairs in asked.values() for pair in pairs]))
        for index, pairs in list(asked.items()):
            advance(index, [next(answers) for _ in pairs])
    return [results[index] for index in range(len(inquiries))]
