"""The census of minimal networks, by NPN class."""
