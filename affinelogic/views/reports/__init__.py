"""What each command has to say, as a list of blocks."""
