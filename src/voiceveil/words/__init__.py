"""Finding spoken identifiers in a transcript, and choosing what to say instead."""
