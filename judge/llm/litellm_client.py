"""The one module that imports litellm."""

import logging
import os
import sys
import warnings
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, suppress
from contextvars import ContextVar
from functools import cache
from typing import Any

from judge.core.limits import MAX_REPLY_BYTES
from judge.core.model_settings import ModelSettings
from judge.llm.catalog import key_variables, lacks_key
from judge.llm.chat import Completion, read_completion
from judge.llm.faults import Kind, ProviderFault, ResponseTooLarge, fault_from_response
from judge.llm.threads import in_background

_NEVER_CONNECTED = {
    "ClientConnectorError",
    "ConnectionRefusedError",
    "gaierror",
    "SSLCertVerificationError",
    "InvalidURL",
    "UnsupportedProtocol",
}
_FOUND_BEFORE_SENDING = {
    "AuthenticationError": Kind.BAD_KEY,
    "BadRequestError": Kind.REJECTED,
    "UnsupportedParamsError": Kind.REJECTED,
}
_is_our_call = ContextVar("is_our_call", default=False)


@cache
def load_litellm() -> Any:
    # Otherwise the import fetches two files from the internet, and loads any .env that it finds.
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    os.environ["LITELLM_MODE"] = "PRODUCTION"
    # pydantic grumbles on standard error about litellm's own types.
    warnings.filterwarnings("ignore", message=".*`ReadOnly` qualifier|Pydantic serializer warnings")
    import litellm

    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    litellm.telemetry = False
    # Its log lines quote responses, which may echo a key.
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    for library in filter(None, map(sys.modules.get, ("httpx", "httpx2"))):
        _limit_bodies(library.Response)
    return litellm


def _limit_bodies(response_class: Any) -> None:
    """litellm reads a body whole, and has no hook that all its providers honour. They all read through this method.

    It yields decompressed bytes. The requests of a program that uses judge as a library are left alone.
    """
    unlimited = response_class.aiter_bytes

    async def aiter_bytes(response: Any, *args: Any, **kwargs: Any) -> AsyncIterator[bytes]:
        size = 0
        async with aclosing(unlimited(response, *args, **kwargs)) as chunks:
            async for chunk in chunks:
                size += len(chunk)
                if size > MAX_REPLY_BYTES and _is_our_call.get():
                    await response.aclose()
                    raise ResponseTooLarge
                yield chunk

    response_class.aiter_bytes = aiter_bytes


class LiteLLMClient:
    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        # A local server wants no key, but litellm won't send a request without one.
        own = settings.api_key or os.environ.get(key_variables(settings.model)[0]) or ""
        self._key = "unused" if lacks_key(settings) else own.strip() or None
        self._litellm: Any = None

    async def ready(self) -> None:
        self._litellm = self._litellm or await in_background(load_litellm)

    async def send(self, messages: list[dict[str, Any]], parameters: dict[str, Any]) -> Completion:
        token = _is_our_call.set(True)
        try:
            response = await self._litellm.acompletion(
                model=self._settings.model,
                messages=messages,
                api_base=self._settings.api_base,
                api_key=self._key,
                timeout=self._settings.timeout,
                max_retries=0,
                num_retries=0,
                **parameters,
            )
        except Exception as error:
            # Its providers raise many kinds, and none of them is a fault of ours.
            raise _fault(error) from error
        finally:
            _is_our_call.reset(token)
        return read_completion(response.model_dump(warnings=False), parameters)

    async def close(self) -> None:
        if self._litellm is None:
            return
        from litellm.litellm_core_utils.logging_worker import GLOBAL_LOGGING_WORKER

        # Both belong to this event loop, and complain at exit if they outlive it.
        with suppress(Exception):
            await GLOBAL_LOGGING_WORKER.stop()
            await self._litellm.close_litellm_async_clients()
            self._litellm.in_memory_llm_clients_cache.flush_cache()


def native_parameters(model: str, provider: str, parameters: dict[str, Any]) -> dict[str, Any]:
    """Chat-completions parameters under the provider's own names, without those that the model is known to refuse."""
    native = load_litellm().utils.get_optional_params(
        model, custom_llm_provider=provider, drop_params=True, **parameters
    )
    native |= native.pop("extra_body", None) or {}
    return {name: value for name, value in native.items() if name not in ("stream", "json_mode")}


def _fault(error: BaseException) -> ProviderFault:
    """litellm reports a dead endpoint and a garbled answer alike as a 500, so look at what really happened."""
    chain = list(_causes(error))
    if any(isinstance(cause, ResponseTooLarge) for cause in chain):
        return ResponseTooLarge()
    for cause in chain:
        response = getattr(cause, "response", None)
        is_from_the_wire = not type(cause).__module__.startswith("litellm")
        if is_from_the_wire and response is not None and getattr(response, "status_code", 0) >= 300:
            return fault_from_response(response.status_code, _body(response, error), response.headers)
    for cause in chain:
        # An error inside a 200, as OpenRouter sends them. litellm says 422 for one that names no status.
        status = getattr(cause, "status_code", None)
        if type(cause) is Exception and isinstance(status, int) and status >= 400 and status != 422:
            return fault_from_response(status, str(getattr(cause, "message", "")), {})
        if _NEVER_CONNECTED & {kind.__name__ for kind in type(cause).__mro__}:
            return ProviderFault(Kind.UNREACHABLE, str(cause))
    kind = _FOUND_BEFORE_SENDING.get(type(error).__name__, Kind.LOST)
    summary = str(error).partition("Traceback (most recent call last)")[0]
    return ProviderFault(kind, summary, body=summary)


def _causes(error: BaseException) -> Iterator[BaseException]:
    seen: set[int] = set()
    cause: BaseException | None = error
    while cause is not None and id(cause) not in seen:
        seen.add(id(cause))
        yield cause
        cause = cause.__cause__ or cause.__context__


def _body(response: Any, error: BaseException) -> str:
    with suppress(RuntimeError):
        return str(response.text or error)
    return str(error)
