"""Tools that a test may lack on a fresh machine, and never in CI; and what only Linux has."""

import os
import shutil
import sys

import pytest

from tests.support import network

LINUX_PROGRAMS = {"ip", "systemd-analyze", "unshare", "WebKitWebDriver"}


def missing(reason):
    """Skip with the reason. CI has everything, so there a skip would hide a failure."""
    if os.environ.get("CI"):
        pytest.fail(f"CI may not skip: {reason}")
    pytest.skip(reason)


def linux_only(feature):
    """Mark a test to skip on other systems, in CI too: nothing can be installed to mend it."""
    return pytest.mark.skipif(sys.platform != "linux", reason=f"only Linux has {feature}")


any_bytes_in_names = linux_only("file names that are not UTF-8")


def linux(feature):
    """As `linux_only`, for a fixture or a helper."""
    if sys.platform != "linux":
        pytest.skip(f"only Linux has {feature}")


def namespaces():
    """The tests' own network and mounts."""
    linux("network and mount namespaces")
    if not network.is_isolated():
        missing("no network or mount namespace can be made here")


def latin1_name(name):
    """This file name in Latin-1 where the disk allows that, and otherwise as it is."""
    return os.fsdecode(name.encode("latin-1")) if sys.platform == "linux" else name


def program(*names):
    """The path of the first of these that is installed."""
    if names[0] in LINUX_PROGRAMS:
        linux(names[0])
    for name in names:
        if path := shutil.which(name):
            return path
    return missing(f"{names[0]} is not installed")
