"""Runs pip for a list of pinned files. The first argument is that list; the rest are pip's.

pip spends most of its time on the thousands of other files that an index lists. They are passed over
here at the point where pip drops an unusable link. A pip that is built differently runs as usual.
"""

import contextlib
import gc
import importlib
import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote


def only_for(wanted: set[str], make_link: Callable[..., Any], field: str) -> Callable[..., Any]:
    def make_wanted_link(*arguments: Any, **options: Any) -> Any:
        address = arguments[0].get(field) if arguments and isinstance(arguments[0], dict) else None
        if isinstance(address, str) and file_name(address) not in wanted:
            return None
        return make_link(*arguments, **options)

    return make_wanted_link


def file_name(address: str) -> str:
    return unquote(address.partition("#")[0].partition("?")[0]).rstrip("/").rpartition("/")[2]


def main() -> None:
    gc.disable()
    wanted = set(Path(sys.argv.pop(1)).read_text().split())
    with contextlib.suppress(ImportError, AttributeError):
        link = importlib.import_module("pip._internal.models.link").Link
        link.from_json = only_for(wanted, link.from_json, "url")
        link.from_element = only_for(wanted, link.from_element, "href")
    runpy.run_module("pip", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
