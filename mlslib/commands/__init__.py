"""The work behind each command. ``mlslib.cli`` holds only their arguments and help."""
