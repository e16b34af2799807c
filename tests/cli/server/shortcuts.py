"""Run by shortcuts.rs on a real runtime, in a scratch folder."""

import importlib
import shutil
import sys
from pathlib import Path

runtime = Path(sys.argv[1])
searx = runtime / "searxng/searx"
sys.path += [str(Path(__file__).parents[3] / "platform/python"), str(searx.parent), str(runtime / "site")]
application, speed, yaml = map(importlib.import_module, ["application", "speed", "yaml"])

order = {"runtime": str(runtime), "commit": "0" * 40, "date": "2000-01-01", "secret": "only for this test"}
application.prove({**order, "engineKeys": str(runtime / "no keys")})
assert sys.modules["httpx._main"] is None
assert (runtime / speed.PARSED_DEFAULTS).is_file()
assert speed.defaults(searx) == yaml.safe_load((searx / "settings.yml").read_bytes())

# A revision with other defaults does not get the kept ones.
other = Path("other/searxng/searx")
other.mkdir(parents=True)
shutil.copy(runtime / speed.PARSED_DEFAULTS, "other")
(other / "settings.yml").write_text("changed: true")
assert speed.defaults(other) == {"changed": True}

# Only the engines that want a database driver, which SearXNG does not require, fail to import.
missing = set()
for engine in (searx / "engines").glob("[a-z]*.py"):
    try:
        importlib.import_module(f"searx.engines.{engine.stem}")
    except ModuleNotFoundError as error:
        missing.add(error.name)
assert missing <= {"mariadb", "mysql", "psycopg2", "pymongo"}, missing
print("all held")
