"""Errors whose message is one line meant for the user."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import TypeVar

T = TypeVar("T")


class FollowspotError(Exception):
    """A failure that the command reports without a traceback."""


class InputError(FollowspotError, ValueError):
    """Something that the user gave cannot be used."""


class MissingExtraError(FollowspotError, ImportError):
    """A feature needs packages that the base install leaves out."""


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


def choose(kind: str, name: str, known: Mapping[str, T]) -> T:
    if name not in known:
        raise InputError(f"unknown {kind} {name!r}; choose from {', '.join(known)}")
    return known[name]
