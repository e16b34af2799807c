"""Tells a fault of the settings file from a fault of the runtime."""

from pathlib import Path

import yaml


def explain(error: BaseException, logged: list[str], settings: Path, searx: Path) -> tuple[str, str] | None:
    if isinstance(error, yaml.YAMLError):
        return f"{settings}: {error}", "correct that line"
    return None
