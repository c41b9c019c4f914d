"""Games and replays in the browser, on viser."""
