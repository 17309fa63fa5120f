"""Share recorded speech without exposing who spoke."""

import os

# These libraries read their switch when they load, and every import of ours passes through here first.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"

# Three functions hide the packages of their names, which have to be imported first, as api.py does.
from voiceveil.api import anonymize, audit, forget, review, scan, utility
from voiceveil.audit.options import AuditSettings
from voiceveil.errors import UsageError, VoiceveilError
from voiceveil.jobs.report import Audit, Failure, Report, Utility, Withdrawal
from voiceveil.settings import Settings
from voiceveil.utility.options import UtilitySettings

__all__ = [
    "Audit",
    "AuditSettings",
    "Failure",
    "Report",
    "Settings",
    "UsageError",
    "Utility",
    "UtilitySettings",
    "VoiceveilError",
    "Withdrawal",
    "anonymize",
    "audit",
    "forget",
    "review",
    "scan",
    "utility",
]
