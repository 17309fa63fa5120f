"""Share recorded speech without exposing who spoke."""

import os

# These libraries read their switch when they load, and every import of ours passes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

from voiceveil.api import anonymize, audit, forget, scan  # `audit` hides the package: use `from voiceveil.audit`
from voiceveil.audit.options import AuditSettings
from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.report import Audit, Failure, Report, Withdrawal
from voiceveil.settings import Settings

__all__ = [
    "Audit",
    "AuditSettings",
    "Failure",
    "Report",
    "Settings",
    "UsageError",
    "VoiceveilError",
    "Withdrawal",
    "anonymize",
    "audit",
    "forget",
    "scan",
]
