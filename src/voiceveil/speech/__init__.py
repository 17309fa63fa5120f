"""What listening and speaking both know of speech: its sounds, spelling, melody, colour and mood."""
