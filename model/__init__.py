"""The classifier: encoder, heads, training and evaluation."""
