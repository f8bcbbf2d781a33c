"""Errors whose message is one line meant for the user.

A message names an option by its Python keyword in backticks, as in `when_lost`. The command and the page each put
their own word in its place.
"""

import errno
import logging
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TypeVar

T = TypeVar("T")


class FollowspotError(Exception):
    """A failure that the command reports without a traceback."""


class InputError(FollowspotError, ValueError):
    """Something that the user gave cannot be used."""


class MissingExtraError(FollowspotError, ImportError):
    """A feature needs packages that the base install leaves out."""


def describe_error(error: BaseException) -> str:
    """One line for any error, ours or not."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    kind = "" if isinstance(error, FollowspotError) else f"{type(error).__name__}: "
    return " ".join(f"{kind}{error}".splitlines())


def describe_and_log(error: BaseException) -> str:
    """For a program that goes on after a failure. The traceback of a fault of our own is logged."""
    if not isinstance(error, FollowspotError | OSError):
        logging.getLogger("followspot").error("followspot hit a fault of its own", exc_info=error)
    return describe_error(error)


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts a file's name or a line's number before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


@contextmanager
def naming_when_full(place: object, stand_in: object = None) -> Iterator[None]:
    """A write that finds no room does not say which file it was for, or names only its `stand_in`."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if (error.filename is None and is_full) or (stand_in and error.filename == stand_in):
            error.filename = str(place)
        raise


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        if find_spec(module) is None:
            raise MissingExtraError(
                f"this needs the '{extra}' extra ({module} is missing): "
                f'run pip install ".[{extra}]" in the followspot folder'
            )


def check_count(name: str, value: object, most: int) -> None:
    if not isinstance(value, int) or not 1 <= value <= most:
        raise InputError(f"{name} must be a whole number from 1 to {most}, not {value!r}")


def check_within(option: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise InputError(f"`{option}` is from {low:g} {f'to {high:g}' if high < math.inf else 'up'}, not {value:g}")


def choose(kind: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(known)}")
    return known[name]
