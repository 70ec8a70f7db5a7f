"""Predicting on files and folders: what is read, and what is written."""
