"""The page of each command. `arguments` is the command line that it ran with."""
