"""One module a command; each defines `command`, and imports its work lazily to keep --help quick."""
