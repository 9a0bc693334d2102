"""What a network's units compute."""
