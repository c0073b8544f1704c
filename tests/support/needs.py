"""Tools that a test may lack on a fresh machine, and never in CI."""

import os
import shutil

import pytest


def missing(reason):
    """Skip with the reason. CI has everything, so there a skip would hide a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"CI may not skip: {reason}")
    pytest.skip(reason)


def program(*names):
    """The path of the first of these that is installed."""
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} is not installed")
