"""Where a provider's key is found."""

import os

from judge.core.model_settings import ModelSettings
from judge.llm.catalog import provider_of

_ENDPOINT_SUFFIXES = ("_BASE_URL", "_API_BASE")
_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "openai": ("OPENAI_API_KEY",),
    "mistral": ("MISTRAL_API_KEY",),
    "groq": ("GROQ_API_KEY",),
    "deepseek": ("DEEPSEEK_API_KEY",),
    "xai": ("XAI_API_KEY",),
    "openrouter": ("OPENROUTER_API_KEY", "OR_API_KEY"),
}


def key_variables(model: str) -> tuple[str, ...]:
    provider = provider_of(model)
    return _VARIABLES.get(provider, (f"{provider.upper()}_API_KEY",))


def find_key(settings: ModelSettings) -> str | None:
    candidates = [settings.api_key, *map(os.environ.get, key_variables(settings.model))]
    return next((key.strip() for key in candidates if key and key.strip()), None)


def endpoint_from_environment(settings: ModelSettings) -> str | None:
    """Where the provider's variables send requests, when the settings name no `api_base`."""
    if settings.api_base or not any(name.endswith(_ENDPOINT_SUFFIXES) for name in os.environ):
        return None
    provider = provider_of(settings.model).upper()
    return next(filter(None, (os.environ.get(provider + suffix) for suffix in _ENDPOINT_SUFFIXES)), None)


def lacks_key(settings: ModelSettings) -> bool:
    """True only when sure. Routes such as Bedrock and Vertex find their credentials in other ways."""
    return provider_of(settings.model) in _VARIABLES and find_key(settings) is None
