"""Turns the pictures that code draws into files in the workspace."""

from __future__ import annotations

import functools
import io
import itertools
import os
import sys
import weakref
from typing import Any

from berth_imports import after_import

FOLDER = "figures"
PICTURES = (".png", ".jpg", ".jpeg", ".webp", ".svg")


class Charts:
    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self.folder = os.path.join(os.getcwd(), FOLDER)
        self.paths: list[str] = []
        # The figures that have a file from this call.
        self.saved: weakref.WeakSet[Any] = weakref.WeakSet()
        after_import("matplotlib.figure", self._watch_figures)
        after_import("matplotlib.pyplot", self._watch_pyplot)

    def take(self) -> list[str]:
        """The files since the last time, relative to the workspace."""
        paths, self.paths = self.paths, []
        self.saved.clear()
        return [os.path.relpath(path, self.root) for path in dict.fromkeys(paths) if os.path.isfile(path)]

    def add_image(self, content: bytes, extension: str) -> None:
        """Writes the picture under a name that no file has."""
        os.makedirs(self.folder, exist_ok=True)
        for number in itertools.count(1):
            path = os.path.join(self.folder, f"figure-{number}{extension}")
            try:
                with open(path, "xb") as file:
                    file.write(content)
            except FileExistsError:
                continue
            self.paths.append(path)
            return

    def show(self, figure: Any) -> None:
        if figure in self.saved:
            return
        self.saved.add(figure)
        try:
            picture = io.BytesIO()
            figure.savefig(picture, format="png", bbox_inches="tight")
            self.add_image(picture.getvalue(), ".png")
        except Exception as error:
            print(f"A chart could not be saved. {type(error).__name__}: {error}", file=sys.stderr)

    def show_all(self) -> None:
        """Closes the figures too, as a notebook does, so that the next plot starts on an empty one."""
        pyplot = sys.modules.get("matplotlib.pyplot")
        for number in pyplot.get_fignums() if pyplot else []:
            figure = pyplot.figure(number)
            pyplot.close(figure)
            if figure.axes or figure.images or figure.texts or figure.artists:
                self.show(figure)

    def _watch_pyplot(self, pyplot: Any) -> None:
        pyplot.show = functools.wraps(pyplot.show)(lambda *_, **__: self.show_all())

    def _watch_figures(self, module: Any) -> None:
        save = module.Figure.savefig

        @functools.wraps(save)
        def savefig(figure: Any, fname: Any, *args: Any, **options: Any) -> None:
            save(figure, fname, *args, **options)
            path = os.path.realpath(os.fsdecode(fname)) if isinstance(fname, (str, os.PathLike)) else ""
            if path.startswith(self.root + os.sep) and path.lower().endswith(PICTURES):
                self.paths.append(path)
                self.saved.add(figure)

        module.Figure.savefig = savefig
        module.Figure.show = lambda figure, *_, **__: self.show(figure)
