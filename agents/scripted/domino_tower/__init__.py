"""The scripts that play the domino tower."""
