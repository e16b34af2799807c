"""usage: windows_mirror.py ENVIRONMENT MIRROR

Packs a conda environment's Windows Python as the private one is packed, and writes a manifest that pins it.
"""

import hashlib
import json
import sys
import tarfile
from pathlib import Path

environment, mirror = map(Path, sys.argv[1:])
manifest = json.loads((Path(__file__).parents[2] / "manifests/pins.json").read_text())
archive = mirror / "windows-python.tar.gz"
with tarfile.open(archive, "w:gz", compresslevel=1, dereference=True) as tar:
    for path in [environment / "python.exe", *environment.glob("*.dll"), *environment.glob("Library/bin/*.dll")]:
        tar.add(path, f"python/{path.name}")
    for name in ("DLLs", "Lib"):
        tar.add(environment / name, f"python/{name}", filter=lambda entry: None if ".pdb" in entry.name else entry)
content = archive.read_bytes()
pin = {"name": archive.name, "sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}
manifest["python"]["archives"] = {"x86_64-pc-windows-msvc": pin}
(mirror / "manifest.json").write_text(json.dumps(manifest))
