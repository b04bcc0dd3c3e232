"""Hooks into Python's imports."""

from __future__ import annotations

import importlib.machinery
import importlib.util
import subprocess
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable

# IPython 8 and 9, and what they import.
IPYTHON_PACKAGES = frozenset(
    "IPython asttokens backcall decorator exceptiongroup executing ipython_pygments_lexers jedi matplotlib_inline parso "
    "pexpect pickleshare prompt_toolkit ptyprocess pure_eval pygments six stack_data traitlets typing_extensions wcwidth".split()
)
SYSTEM_PYTHONS = ("/usr/local/bin/python3", "/usr/bin/python3")
PRINT_PATH = "import importlib.util, sys; importlib.util.find_spec('IPython') and print(*sys.path, sep='\\n')"


class _Watcher:
    def __init__(self, name: str, act: Callable[[ModuleType], None]) -> None:
        self.name, self.act = name, act

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == self.name else None
        if spec and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            load = spec.loader.exec_module

            def load_and_act(module: ModuleType) -> None:
                load(module)
                self.act(module)

            spec.loader.exec_module = load_and_act
        return spec


def after_import(name: str, act: Callable[[ModuleType], None]) -> None:
    """Adjusts a library when the code imports it, so that a session which never does starts quickly."""
    sys.meta_path.insert(0, _Watcher(name, act))


class _Lender:
    def __init__(self, folders: list[str]) -> None:
        self.folders = folders

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return importlib.machinery.PathFinder.find_spec(name, self.folders) if name in IPYTHON_PACKAGES else None


def borrow_ipython() -> None:
    """Lets an environment without IPython import the system's. Its other packages stay out of reach."""
    if importlib.util.find_spec("IPython"):
        return
    for python in SYSTEM_PYTHONS:
        try:
            found = subprocess.run([python, "-I", "-c", PRINT_PATH], capture_output=True, text=True)
        except OSError:
            continue
        if found.stdout:
            sys.meta_path.append(_Lender(found.stdout.splitlines()))
            return
