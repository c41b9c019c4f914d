"""Agnej: build a structure up, and then carry it away."""
