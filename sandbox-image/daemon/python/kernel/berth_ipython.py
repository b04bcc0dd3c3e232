"""IPython, with what it would show in a notebook turned into text and files."""

from __future__ import annotations

import base64
import subprocess
import sys
from typing import Any

import IPython
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from berth_charts import Charts
from berth_outcome import Outcome

IMAGES = {"image/png": ".png", "image/jpeg": ".jpg", "image/svg+xml": ".svg"}


class LastValue(DisplayHook):
    def __call__(self, result: Any = None) -> None:
        if result is not None and not self.quiet():
            self.shell.user_ns["_"] = result
            self.shell.outcome.value = self.shell.text_of(self.shell.display_formatter.format(result)[0])


class Displays(DisplayPublisher):
    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        text = self.shell.text_of(data)
        if text:
            print(text)

    def clear_output(self, wait: bool = False) -> None:
        """Output that has been printed stays."""


class Kernel(InteractiveShell):
    charts: Charts
    outcome = Outcome()

    def text_of(self, forms: dict[str, Any]) -> str:
        """A picture is saved, and has no text."""
        for kind, extension in IMAGES.items():
            content = forms.get(kind)
            if isinstance(content, str):
                content = content.encode() if extension == ".svg" else base64.b64decode(content)
            if content:
                self.charts.add_image(content, extension)
                return ""
        return forms.get("text/markdown") or forms.get("text/plain", "")

    def _showtraceback(self, etype: type, evalue: BaseException, stb: list[str]) -> None:
        self.outcome.error = self.InteractiveTB.stb2text(stb).strip()

    def show_usage_error(self, exc: Exception) -> None:
        self.outcome.error = f"UsageError: {exc}"

    def system(self, cmd: str) -> None:
        """Runs a `!` line. IPython's own way would hide a failure, and go on to the next line after an interrupt."""
        code = self.user_ns["_exit_code"] = subprocess.call(["bash", "-c", self.var_expand(cmd, depth=1)])
        if code:
            print(f"[exit code {code}]")

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        """`%matplotlib inline` has nothing to switch on."""
        return None, "agg"

    def ask_exit(self) -> None:
        sys.exit()

    def init_virtualenv(self) -> None:
        """The session was started with the environment's own Python."""


class IPythonShell:
    description = f"IPython {IPython.__version__}"

    def __init__(self, charts: Charts) -> None:
        config = Config()
        config.HistoryManager.enabled = False
        config.InteractiveShell.colors = "nocolor" if IPython.version_info[0] >= 9 else "NoColor"
        config.InteractiveShell.xmode = "Plain"
        config.PlainTextFormatter.max_width = 120
        config.DisplayFormatter.active_types = ["text/plain", "text/markdown", *IMAGES]
        self.kernel = Kernel.instance(config=config, displayhook_class=LastValue, display_pub_class=Displays)
        self.kernel.charts = charts
        formatter = self.kernel.display_formatter
        formatter.ipython_display_formatter.for_type_by_name("matplotlib.figure", "Figure", charts.show)
        formatter.formatters["text/plain"].for_type_by_name(
            "pandas.io.formats.style", "Styler", lambda styler, printer, _cycle: printer.text(repr(styler.data))
        )

    def run(self, code: str) -> Outcome:
        outcome = self.kernel.outcome = Outcome()
        result = self.kernel.run_cell(code, store_history=True)
        error = result.error_before_exec or result.error_in_exec
        if error and not outcome.error:
            outcome.error = f"{type(error).__name__}: {error}"
        return outcome
