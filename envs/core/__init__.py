"""What a game is made of, which games there are, and the referee."""
