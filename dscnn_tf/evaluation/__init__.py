"""Scoring a model or a predictions file against labels."""
