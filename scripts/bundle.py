"""A build hook: the rubrics and examples live once, at the top level, and a wheel gets a copy."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

BUNDLED = ("budgets.toml", "rubrics", "goldensets", "examples")


class Bundle(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # An editable install reads them where they are.
        if self.target_name == "wheel" and version != "editable":
            for name in BUNDLED:
                if Path(self.root, name).exists():
                    build_data["force_include"][name] = f"judge/_bundled/{name}"
