"""The games. Each folder has a `spec.py` that puts its game together."""
