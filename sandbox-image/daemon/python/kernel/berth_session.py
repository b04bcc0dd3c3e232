"""A Python session. It reads one JSON request a line, and answers on standard output in the sections of cell.ts."""

from __future__ import annotations

import importlib
import json
import os
import signal
import site
import sys
from typing import Any, TextIO

from berth_charts import Charts
from berth_imports import after_import
from berth_outcome import Outcome, Shell
from berth_shells import create_shell

LONGEST_SECTION = 1_000_000


class Replies:
    """Writes to a descriptor of its own, so that code which redirects or closes its output still gets an answer."""

    def __init__(self) -> None:
        self.stream: TextIO = open(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")

    def send(self, tag: str, section: str, text: str = "") -> None:
        if len(text) > LONGEST_SECTION:
            text = f"{text[: LONGEST_SECTION // 2]}\n…\n{text[-LONGEST_SECTION // 2 :]}"
        self.stream.write(f"\x1b]berth;{tag};{section}\x07" + (f"{text}\n" if text else ""))
        self.stream.flush()


def take_input() -> TextIO:
    """Keeps the requests from the code, whose `input()` and child processes read an empty file."""
    requests = open(os.dup(0), encoding="utf-8")
    with open(os.devnull) as empty:
        os.dup2(empty.fileno(), 0)
    return requests


def update_environment(changes: dict[str, str | None]) -> None:
    for name, value in changes.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def show_whole_tables(pandas: Any) -> None:
    """pandas would fit a table to 80 columns, and shorten a cell where that could leave half of a secret."""
    options = {"width": 1000, "max_columns": 60, "max_colwidth": None, "min_rows": 20}
    for name, value in options.items():
        pandas.set_option(f"display.{name}", value)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except Exception:
            pass


def ignore_interrupt(*_: object) -> None:
    """Not SIG_IGN, which child processes would inherit."""


def run_interruptibly(shell: Shell, charts: Charts, replies: Replies, request: dict[str, Any]) -> Outcome:
    outcome = Outcome()
    try:
        try:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            replies.send(request["tag"], "started")
            # A package or module may have come since the last call.
            importlib.invalidate_caches()
            outcome = shell.run(request["code"])
            charts.show_all()
        finally:
            signal.signal(signal.SIGINT, ignore_interrupt)
    except KeyboardInterrupt:
        outcome.error = outcome.error or "KeyboardInterrupt"
    return outcome


def main() -> None:
    signal.signal(signal.SIGINT, ignore_interrupt)
    requests, replies, pid = take_input(), Replies(), os.getpid()
    charts = Charts(root=sys.argv.pop())
    after_import("pandas", show_whole_tables)
    shell = create_shell(charts)
    # Only now, so that a project's `random.py` cannot break the imports above.
    sys.path[:] = ["", *(folder for folder in sys.path if folder != os.path.dirname(os.path.realpath(__file__)))]
    # Python leaves out the folder of `pip install --user` if it does not exist yet.
    if site.ENABLE_USER_SITE and site.getusersitepackages() not in sys.path:
        sys.path.insert(1, site.getusersitepackages())
    about = f"Python {sys.version.split()[0]} at {sys.executable}, {shell.description}"
    for line in requests:
        request = json.loads(line)
        update_environment(request["env"])
        outcome = run_interruptibly(shell, charts, replies, request)
        flush_output()
        # The child of an `os.fork()` must not answer too.
        if os.getpid() != pid:
            os._exit(0)
        sections = {"about": about, "value": outcome.value, "error": outcome.error, "files": "\n".join(charts.take())}
        for section, text in sections.items():
            if text:
                replies.send(request["tag"], section, text)
        replies.send(request["tag"], "done")
        about = ""


if __name__ == "__main__":
    main()
