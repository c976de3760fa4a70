"""The Python interface: from a NumPy array to events."""
