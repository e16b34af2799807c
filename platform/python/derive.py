"""Writes the settings that SearXNG is really started with: the user's, under what this product guarantees."""

import itertools
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

import speed
import trust

Settings = dict[str, Any]
Keys = tuple[str | int, ...]
Loader = type[yaml.SafeLoader] | type[yaml.CSafeLoader]

# It downloads its rules before the port opens, past any proxy, and a refusal ends the start.
TRACKER_PLUGIN = "tracker_url"
# Newer revisions load Wikipedia only with a contact, which they send to it. This one says that the server is private.
CONTACT_URL = "http://localhost/searxng-bootstrap"
# In seconds. SearXNG does not ask a suspended engine even by name, so each ends before the roster would ask again.
SUSPENSIONS = {
    "SearxEngineTooManyRequests": 50,
    "SearxEngineAccessDenied": 180,
    "SearxEngineCaptcha": 890,
    "cf_SearxEngineAccessDenied": 890,
    "cf_SearxEngineCaptcha": 890,
    "recaptcha_SearxEngineCaptcha": 890,
}
SECTIONS = ("general", "brand", "search", "server", "ui", "preferences", "outgoing")
OTHER_TOP_KEYS = re.compile(
    r"use_default_settings|engines|\w*plugins|valkey|redis|hostnames|categories_as_tabs|.*doi_.*"
)
NUMERIC_KEYS = re.compile(r"safe_search|weight|retries|\w*timeout|pool_\w+|max_\w+|\w+_(min|expiry|on_fail)")
TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
MAX_BYTES = 16 << 20
MAX_DEPTH = 64
MAX_VALUES = 200_000
WRONG_FILE = "check that this is the file you meant"


class SettingsError(Exception):
    """A fault at `keys` of the user's file. It quotes no value, which may be a secret."""

    def __init__(self, keys: Keys, problem: str, hint: str) -> None:
        super().__init__(problem)
        self.keys = keys
        self.problem = problem
        self.hint = hint


def write(
    settings: Path,
    searx: Path,
    target: Path,
    secret: str,
    bind: str,
    port: int,
    adjust: Callable[[Settings], None] = lambda derived: None,
) -> None:
    derived = read(settings)
    check_certificates(derived)

    def override(section: str, **values: object) -> None:
        derived[section] = {**derived.get(section, {}), **values}

    override("general", debug=False)
    if not derived["general"].get("contact_url"):
        override("general", contact_url=CONTACT_URL)
    override("server", secret_key=secret, bind_address=bind, port=port, limiter=False, public_instance=False)
    formats = derived.get("search", {}).get("formats", ["html"])
    if isinstance(formats, list) and "json" not in formats:
        override("search", formats=[*formats, "json"])
    language = derived.get("search", {}).get("default_lang")
    if isinstance(language, str):
        code, dash, region = language.strip().replace("_", "-").partition("-")
        override("search", default_lang=code.lower() + dash + region.upper())
    locked = derived.get("preferences", {}).get("lock")
    if isinstance(locked, list):
        # With that lock SearXNG ignores the engines that a search names.
        override("preferences", lock=[name for name in locked if name != "categories"])
    if "max_request_timeout" not in derived.get("outgoing", {}):
        override("outgoing", max_request_timeout=general_timeout(derived, searx))
    override("search", **suspensions(derived.get("search", {})))
    for engine in derived.get("engines", []):
        # Without it, a blocked engine seems to have found nothing.
        engine.pop("display_error_messages", None)
    adjust(derived)
    trust.apply(derived)
    for store in ("valkey", "redis"):
        derived.pop(store, None)
    if "plugins" not in derived and uses_defaults(derived):
        derived["plugins"] = speed.defaults(searx).get("plugins", {})
    if isinstance(derived.get("plugins"), dict):
        plugins = derived["plugins"].items()
        derived["plugins"] = {name: options for name, options in plugins if TRACKER_PLUGIN not in str(name)}
    with open(os.open(target, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as stream:
        yaml.dump(derived, stream, yaml.CSafeDumper, sort_keys=False)


def suspensions(search: Settings) -> Settings:
    """The user's own stand where they are shorter. One timeout suspends nothing, or it would fail a whole batch."""
    own = search.get("suspended_times")
    shorter = {
        kind: seconds
        for kind, seconds in (own if isinstance(own, dict) else {}).items()
        if isinstance(seconds, int | float) and seconds < SUSPENSIONS.get(kind, 0)
    }
    return {"suspended_times": SUSPENSIONS | shorter, "ban_time_on_fail": 0}


def general_timeout(user: Settings, searx: Path) -> object:
    """A search waits for its slowest engine, and some of upstream's ask for 20 seconds."""
    if "request_timeout" in user.get("outgoing", {}):
        return user["outgoing"]["request_timeout"]
    # With no general timeout in the file, one that the user gave an engine is the only word on it.
    default = speed.defaults(searx).get("outgoing", {}).get("request_timeout", 3.0)
    return max([default, *(engine.get("timeout", 0) for engine in user.get("engines", []))])


def read(settings: Path) -> Settings:
    """The user's settings in the shape that SearXNG takes for granted."""
    try:
        with settings.open("rb") as stream:
            text = stream.read(MAX_BYTES + 1)
    except OSError as error:
        hint = "check that path and its permissions; `searxng-bootstrap --repair` writes a missing file anew"
        raise SettingsError((), f"the file cannot be read ({error.strerror})", hint) from None
    loader = loader_for(text)
    try:
        written = yaml.load(text, loader)
    except ValueError:
        raise SettingsError(
            (), "a value looks like a date or number, but is none", "put that value in quotes"
        ) from None
    if not isinstance(written, dict | None):
        raise SettingsError((), "the file is not made of `key: value` lines", "begin with `use_default_settings: true`")
    written = written or {}
    # A key whose lines are all commented out is null, on which SearXNG crashes.
    user = {key: value for key, value in written.items() if value is not None}
    check_keys(user, ())
    check_indentation(written)
    for name in SECTIONS:
        if name in user:
            user[name] = section(user[name], (name,))
    if "use_default_settings" in written:
        user["use_default_settings"] = defaults_choice(written["use_default_settings"])
    if "engines" in user:
        user["engines"] = engine_list(user["engines"])
    if not uses_defaults(user) and not user.get("engines"):
        problem = "there are no engines, because use_default_settings is not true"
        raise SettingsError(("use_default_settings",), problem, "begin the file with `use_default_settings: true`")
    return user


def uses_defaults(user: Settings) -> bool:
    return user.get("use_default_settings", False) is not False


def loader_for(text: bytes) -> Loader:
    """libyaml is much quicker, but refuses some files that SearXNG's own reader takes."""
    try:
        check_size(text, yaml.CSafeLoader)
    except yaml.MarkedYAMLError as first:
        try:
            check_size(text, yaml.SafeLoader)
        except yaml.MarkedYAMLError as second:
            # The reader that got further has found the real fault.
            raise max(first, second, key=lambda error: error.problem_mark.line if error.problem_mark else 0) from None
        return yaml.SafeLoader
    return yaml.CSafeLoader


def check_size(text: bytes, loader: Loader) -> None:
    """Counts with aliases expanded, before anything recurses."""
    if len(text) > MAX_BYTES:
        raise SettingsError((), "the file is larger than 16 MiB", WRONG_FILE)
    count = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, loader):
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = MAX_VALUES  # An alias inside its own anchor never ends.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if len(opened) > MAX_DEPTH or count > MAX_VALUES:
            raise SettingsError((), "values are nested more than 64 deep, or number more than 200,000", WRONG_FILE)


def check_keys(mapping: Settings, keys: Keys) -> None:
    for key in mapping:
        if isinstance(key, str) and key != key.strip():
            problem = "this line has a no-break or full-width space, which YAML takes for part of the key"
            raise SettingsError((*keys, key), problem, "type the spaces of that line again")


def check_indentation(written: Settings) -> None:
    """Options that have lost their indentation would be ignored, a proxy among them."""
    for above, key in itertools.pairwise(written):
        if (
            above in SECTIONS
            and written[above] is None
            and key not in SECTIONS
            and not OTHER_TOP_KEYS.fullmatch(str(key))
        ):
            hint = f"indent it if it belongs to {above}, or else remove the line `{above}:`"
            raise SettingsError((key,), f"this line is not indented, and {above} above it is empty", hint)


def section(value: object, keys: Keys) -> Settings:
    if not isinstance(value, dict):
        hint = "put its options on indented `key: value` lines below it, with a plain space after each colon"
        if isinstance(value, str) and "\xa0" in value:
            hint = "there is a no-break space below it: type those spaces again"
        raise SettingsError(keys, f"{'.'.join(map(str, keys))} is not a group of options", hint)
    check_keys(value, keys)
    return {key: unquoted(key, child) for key, child in value.items() if child is not None}


def unquoted(key: object, value: object) -> object:
    """A number in quotes is a number where nothing else can be meant."""
    if isinstance(value, str) and NUMERIC_KEYS.fullmatch(str(key)) and re.fullmatch(r"\d{1,9}(\.\d+)?", value):
        return float(value) if "." in value else int(value)
    return value


def defaults_choice(value: object) -> object:
    keys = ("use_default_settings",)
    if not isinstance(value, dict):
        return value is None or switch(value, keys)
    filters = section(value.get("engines") or {}, (*keys, "engines"))
    for name in ("keep_only", "remove"):
        # SearXNG would match a text letter by letter.
        if not isinstance(filters.get(name, []), list):
            raise SettingsError((*keys, "engines", name), f"{name} is not a list", f"write `{name}: [one, another]`")
    return {"engines": filters}


def engine_list(value: object) -> list[Settings]:
    hint = "write each engine as `- name: bing`, with its options on the lines below"
    if not isinstance(value, list):
        raise SettingsError(("engines",), "engines is not a list", hint)
    engines = []
    for index, entry in enumerate(value):
        if not isinstance(entry, dict) or not isinstance(entry.get("name"), str):
            raise SettingsError(("engines", index), "this entry of engines has no name", hint)
        check_keys(entry, ("engines", index))
        switches = {key: entry[key] for key in ("disabled", "inactive") if key in entry}
        engine = {key: unquoted(key, value) for key, value in entry.items()}
        engine |= {key: switch(state, ("engines", index, key)) for key, state in switches.items()}
        if not isinstance(engine.get("timeout", 0), int | float):
            problem = f'the timeout of "{engine["name"]}" is not a number'
            raise SettingsError(("engines", index, "timeout"), problem, "write seconds, such as 5.0")
        engines.append(engine)
    return engines


def switch(value: object, keys: Keys) -> bool:
    """To SearXNG any text is true, "false" included."""
    state = TRUTH.get(value.strip().lower()) if isinstance(value, str) else value
    if state not in (True, False):
        raise SettingsError(keys, f"{keys[-1]} is neither true nor false", "write true or false")
    return bool(state)


def check_certificates(user: Settings) -> None:
    """Without the file SearXNG starts, and then every engine crashes."""
    verify = user.get("outgoing", {}).get("verify")
    if isinstance(verify, str) and not (os.path.isabs(verify) and os.path.exists(verify)):
        hint = "give the full path of your CA's PEM file, or true or false without quotes"
        raise SettingsError(("outgoing", "verify"), "outgoing.verify names no file", hint)
