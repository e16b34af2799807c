"""Writes the settings that SearXNG is really started with: the user's, under what this product guarantees."""

import os
from pathlib import Path
from typing import Any

import yaml

# It downloads its rules before the port opens, past any proxy, and a refusal ends the start.
TRACKER_PLUGIN = "searx.plugins.tracker_url_remover.SXNGPlugin"


def write(settings: Path, searx: Path, target: Path, secret: str, bind: str, port: int) -> None:
    derived: dict[str, Any] = yaml.safe_load(settings.read_bytes())
    plugins = derived.get("plugins") or yaml.safe_load((searx / "settings.yml").read_bytes())["plugins"]
    derived["plugins"] = {name: options for name, options in plugins.items() if name != TRACKER_PLUGIN}
    derived.setdefault("search", {})["formats"] = ["html", "json"]
    derived.setdefault("server", {}).update(secret_key=secret, bind_address=bind, port=port, limiter=False)
    with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as stream:
        yaml.safe_dump(derived, stream)
