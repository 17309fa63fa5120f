"""Audio in and out, and data-set formats."""
