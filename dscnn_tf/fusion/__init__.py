"""From the scores of sliding windows to a pose (Eqs. 9-15)."""
