"""The floor for anything built on litellm: the very requests of a run, with no budget, cache or records."""

import asyncio
import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path

os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True"}
import litellm

requests, address, in_flight = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])


async def lane(queue: Iterator[str]) -> None:
    for line in queue:
        body = json.loads(line) | {"model": "openai/slow"}
        response = await litellm.acompletion(**body, api_base=address, max_retries=0)
        json.loads(response.choices[0].message.content)


async def main() -> None:
    queue = iter(requests.read_text(encoding="utf-8").splitlines())
    await asyncio.gather(*(lane(queue) for _ in range(in_flight)))


asyncio.run(main())
