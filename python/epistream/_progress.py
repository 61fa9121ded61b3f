"""Progress on `sys.stderr`: a line that is rewritten in a terminal or a notebook, and occasional lines in a log."""

import sys
import time
from typing import Self

# A call shorter than this shows nothing but its notes.
DELAY_SECONDS = 0.4
FIRST_LOG_SECONDS = 10.0
LONGEST_SILENCE_SECONDS = 600.0


class Display:
    """Is called several times a second, with new notes and with a line on the present task."""

    def __init__(self, quiet: bool = False) -> None:
        self.stream = None if quiet else sys.stderr
        self.is_live = self.stream is not None and ("ipykernel" in sys.modules or self.stream.isatty())
        self.started = time.monotonic()
        self.due = DELAY_SECONDS if self.is_live else FIRST_LOG_SECONDS
        self.shown = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.show("")

    def __call__(self, notes: list[str], line: str | None) -> None:
        for note in notes:
            self.show("")
            self.write(f"{note}\n")
        elapsed = time.monotonic() - self.started
        if elapsed < self.due:
            return
        if self.is_live:
            self.show(line or "")
        elif line:
            self.write(f"{line}\n")
            self.due = elapsed + min(elapsed, LONGEST_SILENCE_SECONDS)

    def show(self, line: str) -> None:
        if line != self.shown:
            self.write(f"\r{line.ljust(len(self.shown))}" + ("" if line else "\r"))
            self.shown = line

    def write(self, text: str) -> None:
        if self.stream is not None:
            print(text, end="", file=self.stream, flush=True)
