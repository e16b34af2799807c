"""Loads the engines that upstream leaves inactive and a search may draw on: two that need no key, and those with one.

They stay disabled, so only a search that names them asks them.
"""

import json
from pathlib import Path
from typing import Any

Settings = dict[str, Any]

KEYLESS = ("keenable", "swisscows")
KEYS_FORMAT = 1


def load(user: Settings, defaults: Settings, keys_file: Path) -> None:
    """Adds to the user's settings. An engine that they remove or make inactive stays out."""
    choice = user.get("use_default_settings", False)
    filters = choice["engines"] if isinstance(choice, dict) else {}
    inherited = {engine["name"] for engine in defaults["engines"]} if choice else set()
    inherited -= set(filters.get("remove", []))
    keyed = keyed_options(keys_file)
    if "keep_only" in filters:
        filters["keep_only"] = [*filters["keep_only"], *(name for name in keyed if name in inherited)]
        inherited = {name for name in inherited if name in filters["keep_only"]}
    engines = user.setdefault("engines", [])
    for name in dict.fromkeys([*KEYLESS, *keyed]):
        own = [entry for entry in engines if entry["name"].lower() == name]
        if not own and name in inherited:
            own = [{"name": name}]
            engines += own
        if own and not any(entry.get("inactive") for entry in own):
            own[-1] |= {"inactive": False, **keyed.get(name, {})}
            if name in inherited and not any("disabled" in entry or "engine" in entry for entry in own):
                own[-1]["disabled"] = True


def keyed_options(keys_file: Path) -> dict[str, Settings]:
    """The token hides these engines from clients of the plain address, whose searches no cap would count."""
    try:
        record = json.loads(keys_file.read_bytes())
        keys = record["keys"] if record["format"] == KEYS_FORMAT else {}
        return {name: {"api_key": key, "tokens": [record["token"]]} for name, key in keys.items()}
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return {}
