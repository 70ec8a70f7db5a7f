"""Following people through a video."""
