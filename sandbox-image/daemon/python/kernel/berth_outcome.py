"""What a shell makes of a piece of code."""

from dataclasses import dataclass
from typing import Protocol


@dataclass
class Outcome:
    value: str = ""
    error: str = ""


class Shell(Protocol):
    description: str

    def run(self, code: str) -> Outcome: ...
