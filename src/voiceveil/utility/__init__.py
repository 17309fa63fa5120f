"""Small models that are trained from random weights, to show what a corpus can still teach."""
