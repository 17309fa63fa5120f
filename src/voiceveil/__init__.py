"""Share recorded speech without exposing who spoke."""

import os

# Both libraries read their switch when they load, and every import of ours passes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.local import anonymize, scan
from voiceveil.jobs.report import Failure, Report
from voiceveil.settings import Settings

__all__ = ["Failure", "Report", "Settings", "UsageError", "VoiceveilError", "anonymize", "scan"]
