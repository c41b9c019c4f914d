"""The scripts that play Jenga."""
