"""Recordings, and the relay's C compiled and run on this computer."""
