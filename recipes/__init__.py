"""Rebuild every shipped weight. See docs/training.md."""
