"""Stands in for systemctl, launchctl, schtasks or sc, as the name it is run by says.

It records each call, keeps the state that the real tool would, and runs what the unit names.
The statuses are those that the tools' documentation and public reports give.
"""

import json
import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

TOOL, ARGS = Path(sys.argv[0]).name, sys.argv[1:]
FOLDER = Path(sys.argv[0]).parent
LOADED = FOLDER / "loaded"


def launch(command):
    quiet = subprocess.DEVNULL
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True, env={})


def systemctl():
    verb, name = ARGS[1], ARGS[-1]
    unit = Path(os.environ["HOME"], ".config/systemd/user", name)
    link = unit.parent / "default.target.wants" / name
    if verb == "enable" and not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(unit)
    elif verb == "disable":
        link.unlink(missing_ok=True)
    elif verb == "show":
        print(f"ActiveState=active\nUnitFileState={'enabled' if link.exists() else 'disabled'}")
    elif verb == "restart" and "supervise" in unit.read_text():
        line = next(line for line in unit.read_text().splitlines() if line.startswith("ExecStart="))
        launch(shlex.split(line.removeprefix("ExecStart=")))
    return 0


def launchctl():
    verb, target = ARGS[0], ARGS[-1]
    job = LOADED / target.replace("/", "_")
    if verb == "bootstrap":
        agent = plistlib.loads(Path(target).read_bytes())
        job = LOADED / f"{ARGS[1]}/{agent['Label']}".replace("/", "_")
        wanted = "Aqua" if ARGS[1].startswith("gui/") else "Background"
        if job.exists() or agent.get("LimitLoadToSessionType", "Aqua") != wanted:
            return 5
        shutil.copy(target, job)
    elif verb == "enable" or target.count("/") == 1:
        return 0
    elif not job.exists():
        return 3 if verb == "bootout" else 113
    if verb == "bootout":
        job.unlink()
    elif verb == "print":
        print(f"{target} = {{\n\tstate = running\n}}")
    elif verb in ("bootstrap", "kickstart") and b"supervise" in job.read_bytes():
        launch(plistlib.loads(job.read_bytes())["ProgramArguments"])
    return 0


def schtasks():
    verb, task = ARGS[0], LOADED / ARGS[2]
    if verb == "/create":
        shutil.copy(ARGS[4], task)
    elif not task.exists():
        print("FEHLER: Das System kann die angegebene Datei nicht finden.", file=sys.stderr)
        return 1
    elif verb == "/query":
        sys.stdout.buffer.write(task.read_text("utf-16").encode("cp850", "replace"))
    elif verb == "/delete":
        task.unlink()
    elif verb == "/run":
        action = ElementTree.parse(task).find(".//{*}Exec")
        launch(shlex.split(f"{action.findtext('{*}Command')} {action.findtext('{*}Arguments')}"))
    return 0


def injected():
    """A status from failures.json, whose rows are [start of the call, status, times]."""
    path = FOLDER / "failures.json"
    rows = json.loads(path.read_text())
    for row in rows:
        if " ".join([TOOL, *ARGS]).startswith(row[0]) and row[2] > 0:
            row[2] -= 1
            path.write_text(json.dumps(rows))
            print(f"refused with {row[1]}", file=sys.stderr)
            return row[1]
    return None


with (FOLDER / "calls").open("a") as calls:
    print(TOOL, *ARGS, file=calls)
LOADED.mkdir(exist_ok=True)
status = injected()
if status is None:
    status = {"systemctl": systemctl, "launchctl": launchctl, "schtasks": schtasks}.get(TOOL, int)()
sys.exit(status)
