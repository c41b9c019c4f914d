"""Games and replays in the browser. The page itself is in `static`."""
