"""The folder that holds a project: its paths, settings, records and backups."""

from augment.workspace.folder import Workspace, connected

__all__ = ["Workspace", "backups", "config", "connected", "records", "versions"]
