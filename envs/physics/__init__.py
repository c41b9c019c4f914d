"""The table in MuJoCo: scenes, stepping, rest and the hand. Nothing here knows a rule."""
