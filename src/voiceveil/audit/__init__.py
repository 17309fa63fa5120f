"""Attacks on anonymized speech, the figures that come of them, and the report."""
