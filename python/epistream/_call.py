"""From a function's arguments to a command's options. Data in memory get a name, which stands where a path would."""

import os
import tempfile
from collections.abc import Iterable, Mapping

import numpy as np

from . import _native
from ._data import Data, frame_of, genotypes_of, is_path, settle_indexes
from ._keywords import check, options_of
from ._outcomes import Tabled

# What messages call the data of these options, and the stem of the names of their unnamed columns.
NAMES = {"genotypes": "X", "pheno": "y", "covar": "covariates"}
COLUMNS = {"pheno": "trait", "covar": "covariate"}


def texts_of(value: object) -> list[str]:
    if isinstance(value, os.PathLike):
        return [os.fsdecode(value)]
    if isinstance(value, bool | np.bool_):
        return [str(value).lower()]
    if isinstance(value, Mapping):
        return [f"{key}={setting_of(item)}" for key, item in value.items()]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [text for item in value for text in texts_of(item)]
    return [str(value)]


def setting_of(value: object) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, list | tuple):
        return "[" + ", ".join("'" + text.replace("'", "''") + "'" for text in texts_of(value)) + "]"
    return "" if value is None else "".join(texts_of(value))


def name_of(key: str) -> str:
    return f"<{NAMES.get(key, key)}>"


def names_files(key: str, value: object) -> bool:
    if key == "genotypes" and isinstance(value, list | tuple):
        return all(map(is_path, value))
    return is_path(value)


def readable(key: str, value: Data) -> Data:
    if isinstance(value, Tabled):
        return value.table_for(key)
    if key == "genotypes":
        return genotypes_of(value, name_of(key))
    return frame_of(value, name_of(key), COLUMNS.get(key, "id"))


def call_of(command: str, options: Mapping[str, object], **arguments: Data) -> _native.Call:
    """`arguments` are the function's own, by the keys of their options."""
    check(command, options)
    known = options_of(command)
    given = {known[name].key: value for name, value in options.items() if value is not None}
    arguments = {key: value for key, value in arguments.items() if value is not None}
    for key in given.keys() & arguments.keys():
        raise TypeError(f"{command}() takes {NAMES[key]} or {key}, and not both")
    given |= arguments
    if command != "run":
        # Nothing is written there, but genotypes that exceed the memory go to an unnamed file beside it.
        given.setdefault("out", os.path.join(tempfile.gettempdir(), "epistream.parquet"))

    for_files = {option.key for option in known.values() if option.kind == "path"} | arguments.keys()
    data = {key: readable(key, given[key]) for key in for_files & given.keys() if not names_files(key, given[key])}
    data = settle_indexes(data, given.get("id-column"))
    keywords = [(key, [name_of(key)] if key in data else texts_of(value)) for key, value in given.items()]
    return _native.Call(keywords, [(name_of(key), value) for key, value in data.items()])
