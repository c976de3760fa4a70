"""Side-by-side measurements against peers. Not installed."""
