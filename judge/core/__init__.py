"""The nouns that every layer shares. No I/O."""
