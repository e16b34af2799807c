"""Downloads wheels side by side through pip's own session and finder, so that all of pip's settings apply.

The arguments are those of `pip download`. The first line of stdin is the order, and the name of each wheel is printed
once it is whole. The wheels that may come last wait for a second line.

It uses pip's internals, and never goes back on a choice of version. On any failure it ends with an error, and plain pip
then does the work and names the cause.
"""

import gc
import hashlib
import importlib
import json
import os
import sys
import threading
import traceback
import zipfile
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from email.parser import HeaderParser
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

CONNECTIONS = 6
# A wheel that waits for its turn keeps a thread.
MAX_PROJECTS = 200


def pip(module: str) -> Any:
    return importlib.import_module(f"pip.{module}")


class Downloads:
    def __init__(self, order: dict[str, Any], session: Any, finder: Any, folder: Path) -> None:
        self.order = order
        self.session = session
        self.finder = finder
        self.folder = folder
        self.connections = threading.Semaphore(CONNECTIONS)
        self.may_go_on = threading.Event()

    def run(self) -> None:
        """With pinned files it fetches just those. Otherwise it also follows what each wheel requires."""
        threading.Thread(target=self.listen, daemon=True).start()
        pool = ThreadPoolExecutor(MAX_PROJECTS)
        wheels: dict[str, Future[Path]] = {}
        followed: set[tuple[Path, str]] = set()
        waiting = self.that_apply(self.order["requirements"], "")
        while waiting:
            for requirement in waiting:
                if project(requirement) not in wheels:
                    wheels[project(requirement)] = pool.submit(self.fetch, requirement)
            wait([wheels[project(requirement)] for requirement in waiting], return_when=FIRST_COMPLETED)
            for requirement in [each for each in waiting if wheels[project(each)].done()]:
                waiting.remove(requirement)
                wheel = wheels[project(requirement)].result()
                if self.order["files"]:
                    continue
                if requirement.url or not requirement.specifier.contains(wheel.name.split("-")[1], prereleases=True):
                    raise LookupError(f"{wheel.name} does not satisfy {requirement}")
                for extra in {"", *requirement.extras}:
                    if (wheel, extra) not in followed:
                        followed.add((wheel, extra))
                        waiting += self.that_apply(required_by(wheel), extra)

    def listen(self) -> None:
        if not sys.stdin.readline():
            leave(1)
        self.may_go_on.set()

    def that_apply(self, lines: list[str], extra: str) -> list[Any]:
        """The Python that runs this need not be the one that the wheels are for."""
        environment = {**self.order["markers"], "extra": extra}
        requirements = map(pip("_vendor.packaging.requirements").Requirement, lines)
        return [each for each in requirements if not each.marker or each.marker.evaluate(environment)]

    def fetch(self, requirement: Any) -> Path:
        with self.connections:
            link = self.finder.find_best_candidate(requirement.name, requirement.specifier).best_candidate.link
            if self.order["files"]:
                links = [candidate.link for candidate in self.finder.find_all_candidates(requirement.name)]
                link = next(each for each in [link, *links] if each.filename in self.order["files"])
        wheel = self.folder / Path(link.filename).name
        if not self.copy_kept(link, wheel):
            if project(requirement) in self.order["late"] or not wheel.name.endswith("-any.whl"):
                self.may_go_on.wait()
            with self.connections:
                self.download(link, wheel)
        # Read before the wheel is handed over, and so moved away.
        if not self.order["files"]:
            metadata_of(wheel).write_bytes(read_metadata(wheel))
        os.write(1, f"{wheel.name}\n".encode())
        return wheel

    def copy_kept(self, link: Any, wheel: Path) -> bool:
        """The kept downloads are named by their digests."""
        kept = Path(self.order["kept"], link.hash if link.hash_name == "sha256" else "")
        content = kept.read_bytes() if kept.is_file() else b""
        return hashlib.sha256(content).hexdigest() == kept.name and wheel.write_bytes(content) > 0

    def download(self, link: Any, wheel: Path) -> None:
        response = self.session.get(link.url_without_fragment, headers={"Accept-Encoding": "identity"}, stream=True)
        response.raise_for_status()
        digest = hashlib.new(link.hash_name or "sha256")
        with wheel.open("wb") as file:
            while piece := response.raw.read(256 << 10):
                digest.update(piece)
                file.write(piece)
        size = int(response.headers.get("Content-Length", wheel.stat().st_size))
        if size != wheel.stat().st_size or link.hash not in (None, digest.hexdigest()):
            raise ValueError(f"{wheel.name} is not the file that the index lists")


def project(requirement: Any) -> str:
    return str(pip("_vendor.packaging.utils").canonicalize_name(requirement.name))


def metadata_of(wheel: Path) -> Path:
    return wheel.with_suffix(".metadata")


def read_metadata(wheel: Path) -> bytes:
    with zipfile.ZipFile(wheel) as archive:
        return archive.read(next(name for name in archive.namelist() if name.partition(".dist-info")[2] == "/METADATA"))


def required_by(wheel: Path) -> list[str]:
    return HeaderParser().parsestr(metadata_of(wheel).read_text(encoding="utf-8")).get_all("Requires-Dist", [])


def skip_other_links(files: set[str]) -> None:
    """pip spends most of its time on the thousands of other files that an index lists."""

    def only_wanted(make_link: Callable[..., Any], field: str) -> Callable[..., Any]:
        def make_wanted_link(fields: dict[str, Any], *arguments: Any, **options: Any) -> Any:
            address = str(fields.get(field)).partition("#")[0].partition("?")[0]
            is_wanted = unquote(address).rstrip("/").rpartition("/")[2] in files
            return make_link(fields, *arguments, **options) if is_wanted else None

        return make_wanted_link

    link = pip("_internal.models.link").Link
    link.from_json = only_wanted(link.from_json, "url")
    link.from_element = only_wanted(link.from_element, "href")


def main() -> None:
    gc.disable()
    order = json.loads(sys.stdin.readline())
    if order["files"]:
        skip_other_links(set(order["files"]))
    command = pip("_internal.commands").create_command("download")

    def run(options: Any, _: object) -> NoReturn:
        if options.constraints:
            leave(1)
        session = command.get_default_session(options)
        finder = command._build_package_finder(
            options=options,
            session=session,
            target_python=pip("_internal.cli.cmdoptions").make_target_python(options),
            ignore_requires_python=options.ignore_requires_python,
        )
        try:
            Downloads(order, session, finder, Path(options.download_dir)).run()
        except Exception:
            traceback.print_exc()
            leave(1)
        leave(0)

    command.run = run
    command.main(sys.argv[1:])
    leave(1)


def leave(status: int) -> NoReturn:
    """Without waiting for the threads."""
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    main()
