"""Failures as lines for the page."""

import logging

from followspot.errors import FollowspotError


def explain(error: BaseException) -> str:
    if isinstance(error, FollowspotError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    logging.getLogger("followspot").error("The page hit a fault of followspot's own", exc_info=error)
    return f"{type(error).__name__}: {error}"
