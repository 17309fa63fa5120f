"""Content, prosody and pseudo-speakers, and the speech built from them. Nothing here receives source samples."""
