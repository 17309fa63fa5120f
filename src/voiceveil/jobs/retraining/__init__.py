"""`voiceveil utility`: which utterances each model gets, reading them, and the runs of training."""
