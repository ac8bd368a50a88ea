"""One module a command, each a thin wrapper over a plain function.

They import what they need when they run, so that `augment --help` does not wait for torch.
"""
