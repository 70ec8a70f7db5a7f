"""Model-labelled annotations: for a person to correct, or for another model to learn from."""
