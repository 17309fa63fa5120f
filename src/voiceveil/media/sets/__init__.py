"""Data sets: each format is read into the same few types, and written from them."""
