"""Paid workers from a platform such as Prolific, who choose a connective instead of a sense.

The task follows DiscoGeM (Scholman et al., 2022), in the one step of its second release.
"""

__all__ = ["payroll", "tasks", "workers"]
