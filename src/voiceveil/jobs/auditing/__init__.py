"""An audit around the attacks: finding the pairs of recordings, hearing them, and writing the report."""
