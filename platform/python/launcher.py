"""The entry point. Reads one JSON order from stdin, answers in JSON lines, and ends when stdin closes."""

import gc
import json
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TextIO

Order = dict[str, Any]

# Kept free of this program's requests for single engines, so that /healthz and other clients are answered.
SPARE_THREADS = 8


class Channel:
    """The pipes to the parent, moved off the standard streams so that no library can use them."""

    def __init__(self) -> None:
        self.orders: TextIO = os.fdopen(os.dup(0), encoding="utf-8")
        self.answers: TextIO = os.fdopen(os.dup(1), "w", encoding="utf-8")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.on_command: Callable[[str], object] = lambda command: None
        self.on_close: Callable[[], object] = leave
        self.speaking = threading.Lock()

    def say(self, event: str, **fields: object) -> None:
        with self.speaking:
            self.answers.write(json.dumps({"event": event, **fields}, default=str) + "\n")
            self.answers.flush()

    def watch(self) -> None:
        def wait() -> None:
            for line in self.orders:
                self.on_command(line.strip())
            self.on_close()

        threading.Thread(target=wait, daemon=True).start()


def main() -> NoReturn:
    channel = Channel()
    order: Order = json.loads(channel.orders.readline())
    root = Path(order["runtime"])
    sys.path[:0] = [os.path.dirname(__file__)]
    sys.path += [str(root / "searxng"), str(root / "site")]
    if order["task"] == "compile":
        import bytecode

        gc.disable()
        for line in channel.orders:
            bytecode.prepare(root, line.rstrip("\n"))
            channel.say("done")
        leave()

    channel.watch()
    import application

    try:
        perform(order, root, channel)
    except application.StartError as failure:
        channel.say("failed", error=failure.fields)
    except Exception as error:
        import logging

        logging.exception("SearXNG failed")
        channel.say("failed", error=application.failure_of("SearXNG failed", error, []).fields)
    leave()


def perform(order: Order, root: Path, channel: Channel) -> None:
    import application

    if order["task"] == "catalogue":
        channel.say("done", result=application.catalogue_of(order))
    elif order["task"] == "check":
        application.load(order)
        channel.say("done", result=application.loaded_engines())
    elif order["task"] == "search":
        import trial

        channel.say("done", result=trial.search(order))
    elif order["task"] == "prove":
        import bytecode

        application.prove(order)
        if order["compile"]:
            bytecode.compile_imported(root)
        channel.say("done", result=None)
    else:
        import trust

        trust.accept_company_authorities()
        app = application.load(order)
        import choice
        import private_log
        import serve
        import tickets

        app = private_log.applied(choice.applied(app, Path(order["choice"]), order["settings"]))
        app = tickets.Tickets(app, serve.THREADS - SPARE_THREADS)
        server = serve.Server(app, order["socket"], order["idleSeconds"], channel.say)
        channel.on_command = server.obey
        channel.on_close = server.ask_to_stop
        channel.say("ready")
        if server.run(lambda: channel.say("used")) == "asleep":
            channel.say("asleep")


def leave() -> NoReturn:
    """Skips the interpreter's own shutdown, which would wait for engines that never answer."""
    try:
        sys.stderr.flush()
    finally:
        os._exit(0)


if __name__ == "__main__":
    main()
