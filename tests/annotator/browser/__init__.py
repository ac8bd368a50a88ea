"""The pages in real browsers, against a real server."""
