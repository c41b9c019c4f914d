"""What every game shares. Nothing here knows MuJoCo."""
