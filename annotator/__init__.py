"""The annotation service: tables, queue, agreement and the web app."""
