"""The commands' options as keywords: their names, their documentation and their types.

Type checkers cannot ask the program, so after a change to its options, write their stub again:

    python -m epistream._keywords > python/epistream/_options.pyi
"""

import difflib
import inspect
import json
import keyword
import textwrap
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

from . import _native

COMMANDS = ["scan", "filter", "score", "test", "simulate", "run"]
# The functions' own arguments, and what concerns only a stage that writes its files as it runs.
NO_KEYWORDS = {"genotypes", "candidates", "pipeline", "out", "checkpoint-every", "dry-run"}
TYPES = {
    "bool": "bool",
    "int": "int",
    "float": "float",
    "size": "str | int",
    "text": "str | float",
    "path": "Data",
    "settings": "str | Mapping[str, object]",
}

Function = TypeVar("Function", bound=Callable[..., object])


@dataclass(frozen=True)
class Option:
    key: str
    kind: str
    choices: list[str]
    is_list: bool
    default: str | None
    help: str

    @property
    def annotation(self) -> str:
        one = f"Literal[{json.dumps(self.choices)[1:-1]}]" if self.kind == "text" and self.choices else TYPES[self.kind]
        return f"{one} | Sequence[{one}] | None" if self.is_list else f"{one} | None"

    @property
    def description(self) -> str:
        return self.help + (f" [default: {self.default}]" if self.default else "")


def keyword_of(key: str) -> str:
    name = key.replace("-", "_")
    return f"{name}_" if keyword.iskeyword(name) else name


@cache
def options_of(command: str) -> dict[str, Option]:
    """By keyword."""
    options = [Option(**fields) for fields in json.loads(_native.describe(command))]
    hidden = NO_KEYWORDS - {"dry-run"} if command == "run" else NO_KEYWORDS
    return {keyword_of(option.key): option for option in options if option.key not in hidden}


def check(command: str, names: Iterable[str]) -> None:
    known = options_of(command)
    for name in names:
        if name not in known:
            hint = "".join(f"; did you mean {near}?" for near in difflib.get_close_matches(name, known, n=1))
            raise TypeError(f"{command}() has no keyword {name}{hint or f'; see help(epistream.{command})'}")


def with_options_of(command: str) -> Callable[[Function], Function]:
    """Puts the options in a function's docstring, and in its signature for completion."""

    def document(function: Function) -> Function:
        options = options_of(command)
        signature = inspect.signature(function)
        own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
        added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in options]
        function.__dict__["__signature__"] = signature.replace(parameters=own + added)
        lines = [inspect.getdoc(function) or "", "", "Other Parameters", "----------------"]
        for name, option in options.items():
            lines += [f"{name} : {option.annotation}", textwrap.indent(textwrap.fill(option.description, 100), "    ")]
        function.__doc__ = "\n".join(lines)
        return function

    return document


def stub() -> str:
    """The text of `_options.pyi`."""
    lines = [
        "# Written by `python -m epistream._keywords`. Do not edit.",
        "# fmt: off",
        "from collections.abc import Mapping, Sequence",
        "from typing import Literal, TypedDict",
        "",
        "from ._data import Data",
    ]
    for command in COMMANDS:
        lines += ["", f"class {command.title()}Options(TypedDict, total=False):"]
        lines += [f"    {name}: {option.annotation}" for name, option in options_of(command).items()]
    return "\n".join(lines)


if __name__ == "__main__":
    print(stub())
