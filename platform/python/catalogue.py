"""Lists the engines of a SearXNG revision."""

from pathlib import Path

import yaml


def describe(settings: Path, searx: Path) -> object:
    return yaml.safe_load((searx / "settings.yml").read_bytes())["engines"]
