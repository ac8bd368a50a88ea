"""One module a command, each a thin wrapper over a plain function."""
