"""The scripts that play Agnej."""
