"""Puts off three imports that SearXNG makes and a search never needs.

Each stand-in covers the one thing that SearXNG does with its module while loading. Any other use
imports the real module, so a revision that does more only loses the saving.
"""

import builtins
import contextlib
import importlib
from collections.abc import Callable, Iterator
from typing import Any


@contextlib.contextmanager
def imports() -> Iterator[None]:
    """Only SearXNG's own modules get a stand-in, and none enters sys.modules."""
    stand_ins = {
        "valkey": StandIn("valkey", "Valkey", Late),
        "markdown_it": StandIn("markdown_it", "MarkdownIt", Late),
        "typer": StandIn("typer", "Typer", LateTyper),
    }
    plain_import = builtins.__import__

    def deferring(name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        stand_in = stand_ins.get(name)
        if stand_in and not level and (globals or {}).get("__name__", "").startswith("searx."):
            return stand_in if set(fromlist or ()) <= set(vars(stand_in)) else plain_import(name, fromlist=fromlist)
        return plain_import(name, globals, locals, fromlist, level)

    builtins.__import__ = deferring
    try:
        yield
    finally:
        builtins.__import__ = plain_import


class StandIn:
    def __init__(self, module: str, name: str, kind: "type[Late]") -> None:
        self._module = module
        setattr(self, name, kind(lambda: getattr(importlib.import_module(module), name)))

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._module), name)


class Late:
    """A class that so far has only been named, in an import or an annotation."""

    def __init__(self, load: Callable[[], Any]) -> None:
        self._load = load

    def __or__(self, other: object) -> object:
        return Any

    __ror__ = __or__

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._load()(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._load(), name)

    def __mro_entries__(self, bases: object) -> tuple[type]:
        return (self._load(),)

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, self._load())

    def __subclasscheck__(self, kind: type) -> bool:
        return issubclass(kind, self._load())


class LateTyper(Late):
    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return Commands(lambda: self._load()(*arguments, **options))


class Commands(Late):
    """A command line that collects its commands, and is made when something else is asked of it."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._commands: list[Callable[[Any], object]] = []
        made: list[Any] = []

        def load() -> Any:
            made[:] = made or [make()]
            while self._commands:
                self._commands.pop(0)(made[0])
            return made[0]

        super().__init__(load)

    def command(self, *arguments: Any, **options: Any) -> Callable[[Any], Any]:
        def register(function: Any) -> Any:
            self._commands.append(lambda app: app.command(*arguments, **options)(function))
            return function

        return register
