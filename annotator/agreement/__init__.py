"""Agreement figures. All take one long table with the columns `item`, `annotator` and `label`."""
