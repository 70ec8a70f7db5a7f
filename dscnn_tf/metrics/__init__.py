"""The field's measures of pose accuracy."""
