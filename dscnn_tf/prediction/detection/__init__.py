"""Finding people: the source of body patches in everyday photos (section 4)."""
