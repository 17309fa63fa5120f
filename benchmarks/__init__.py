"""Measurements behind the figures in docs/quality.md."""
