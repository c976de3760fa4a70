"""Errors, atomic files and progress reporting, shared by every layer."""
