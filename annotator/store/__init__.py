"""The database: its tables, its transactions, its accounts and its backups."""

__all__ = ["archive", "database", "first_admin", "misplaced", "people", "sqlite", "tables"]
