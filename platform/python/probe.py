"""Describes the Python that runs it, as one line of JSON. Older versions run it too, to be named."""

import importlib.util
import json
import os
import sys
import sysconfig


def flaw() -> "str | None":
    if sys.implementation.name != "cpython":
        return "it is not CPython"
    if sys.maxsize < 2**32:
        return "it is a 32-bit build"
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "it is a free-threaded build"
    for module in ("ssl", "sqlite3", "zlib"):
        if not importlib.util.find_spec(module) or not importlib.util.find_spec(
            module if module == "zlib" else "_" + module
        ):
            return "it was built without " + module
    return None


def machine() -> str:
    if sys.platform == "win32":
        return sysconfig.get_platform().split("-")[-1]
    return os.uname().machine


description = {
    # In a Windows venv, python.exe only starts the real one, and the socket must go to that process.
    "executable": getattr(sys, "_base_executable", sys.executable) if sys.platform == "win32" else sys.executable,
    "minor": sys.version_info[1],
    "machine": machine(),
    "pip": importlib.util.find_spec("pip") is not None,
    "flaw": flaw(),
}
print(json.dumps(description))
