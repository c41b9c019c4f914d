"""Networks: the built-in ones, and how any network is named, built and called."""
