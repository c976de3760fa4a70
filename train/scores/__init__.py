"""Scores of verdicts, and of the alarms and trips of each kind of relay."""
