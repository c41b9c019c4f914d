"""The scripts that play Wreck That Tower."""
