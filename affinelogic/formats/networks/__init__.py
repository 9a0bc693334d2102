"""Networks in files and in other frameworks."""
