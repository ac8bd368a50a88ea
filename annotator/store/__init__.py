"""The database: its tables, its transactions, its accounts and its backups."""

__all__ = ["archive", "database", "misplaced", "people", "sqlite", "tables"]
