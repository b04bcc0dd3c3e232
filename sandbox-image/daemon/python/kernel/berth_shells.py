"""What runs the code: IPython, or plain Python where no IPython can be loaded."""

from __future__ import annotations

import ast
import linecache
import sys
import traceback
import types

from berth_charts import Charts
from berth_imports import borrow_ipython
from berth_outcome import Outcome, Shell


class PlainShell:
    def __init__(self, cause: Exception) -> None:
        self.description = f"without IPython ({cause}), so % and ! lines do not work"
        # As `__main__`, so that pickle and multiprocessing find what the code defines.
        self.module = sys.modules["__main__"] = types.ModuleType("__main__")
        self.count = 0

    def run(self, code: str) -> Outcome:
        self.count += 1
        name = f"<cell {self.count}>"
        linecache.cache[name] = (len(code), None, code.splitlines(True), name)
        try:
            tree = compile(code, name, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
            last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
            exec(compile(tree, name, "exec", dont_inherit=True), vars(self.module))
            value = last and eval(compile(ast.Expression(last.value), name, "eval"), vars(self.module))
            return Outcome(value="" if value is None else repr(value))
        except BaseException as error:
            frames = error.__traceback__ and error.__traceback__.tb_next
            return Outcome(error="".join(traceback.format_exception(type(error), error, frames)).rstrip())


def create_shell(charts: Charts) -> Shell:
    borrow_ipython()
    try:
        from berth_ipython import IPythonShell

        return IPythonShell(charts)
    except Exception as cause:
        return PlainShell(cause)
