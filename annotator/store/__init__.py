"""The database: its tables, its transactions and its accounts."""

__all__ = ["database", "people", "tables"]
