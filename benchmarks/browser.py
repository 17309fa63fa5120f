"""Headless Chromium, for the review page's tests and its benchmark."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, sync_playwright


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one that the variable CHROMIUM names, or that is on the PATH."""
    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        raise FileNotFoundError("there is no Chromium; install it, or set CHROMIUM to its path")
    with sync_playwright() as driver, driver.chromium.launch(executable_path=path, args=["--disable-quic"]) as browser:
        yield browser
