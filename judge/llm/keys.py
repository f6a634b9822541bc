"""Where a provider's key is found."""

import os

from judge.core.model_settings import ModelSettings
from judge.llm.catalog import provider_of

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


def lacks_key(settings: ModelSettings) -> bool:
    """True only when sure. Routes such as Bedrock and Vertex find their credentials in other ways."""
    return provider_of(settings.model) in _VARIABLES and find_key(settings) is None
