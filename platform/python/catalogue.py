"""Lists the engines of a SearXNG revision under the user's settings, without loading any."""

import ast
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import derive
import speed
from derive import Settings


def describe(settings: Path, searx: Path, adjust: Callable[[Settings], None] = lambda user: None) -> object:
    """Each engine as it is now, and as it would be with no keep_only and no remove."""
    user, defaults = derive.read(settings), speed.defaults(searx)
    adjust(user)
    tor = bool(user.get("outgoing", {}).get("using_tor_proxy"))
    now = {engine["name"].lower(): engine for engine in merged(user, defaults)}
    whole = {engine["name"].lower(): engine for engine in merged(user, defaults, filtered=False)}
    removed = filters(user).get("remove", [])
    listed = []
    for name, unfiltered in whole.items():
        entry = summary(now.get(name, unfiltered), searx, tor)
        # An override of an engine that was filtered out loads nothing.
        if "engine" not in now.get(name, {}) and "engine" in unfiltered:
            entry = summary(unfiltered, searx, tor) | {"state": "removed" if name in removed else "hidden"}
        listed.append({"name": name, **entry, "unfiltered": summary(unfiltered, searx, tor)["state"]})
    return listed


def filters(user: Settings) -> dict[str, list[str]]:
    choice = user.get("use_default_settings")
    return choice["engines"] if isinstance(choice, dict) else {}


def merged(user: Settings, defaults: Settings, filtered: bool = True) -> list[Settings]:
    """In SearXNG's order: remove, then keep_only, then the user's entries by name."""
    chosen = filters(user) if filtered else {}
    inherited = {
        engine["name"]: dict(engine)
        for engine in (defaults["engines"] if derive.uses_defaults(user) else [])
        if engine["name"] not in chosen.get("remove", [])
        and engine["name"] in chosen.get("keep_only", [engine["name"]])
    }
    own = []
    for entry in user.get("engines", []):
        if entry["name"] in inherited:
            inherited[entry["name"]].update(entry)
        else:
            own.append(entry)
    # The user's own come first, so that a stray `name: Bing` does not stand in for bing.
    return [*own, *inherited.values()]


def summary(engine: Settings, searx: Path, tor: bool) -> dict[str, Any]:
    module = searx / "engines" / f"{engine.get('engine')}.py"
    if not module.is_file() or "_" in engine["name"]:
        return {"state": "inactive" if engine.get("inactive") else "broken", "categories": []}
    source = module.read_text(encoding="utf-8")
    engine = constants(source) | engine
    categories = engine.get("categories", ["general"])
    if not isinstance(categories, list):
        categories = str(categories).split(",")
    categories = [str(category).strip() for category in categories]
    needs_tor = "onions" in categories and not (tor or engine.get("using_tor_proxy"))
    state = "inactive" if engine.get("inactive") or needs_tor else "disabled" if engine.get("disabled") else "enabled"
    shortcut = None if engine.get("shortcut") is None else str(engine["shortcut"])
    takes_key = bool(re.search(r"^api_key\b", source, re.MULTILINE))
    return {"state": state, "categories": categories, "shortcut": shortcut, "takes_key": takes_key}


def constants(source: str) -> Settings:
    """What an engine's module says where the settings are silent."""
    found = re.findall(r"^(categories|disabled)(?::[^=\n]+)? = (\[[\s\w,'\"]*\]|True|False)", source, re.MULTILINE)
    return {name: ast.literal_eval(value) for name, value in found}
