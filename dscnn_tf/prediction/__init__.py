"""From photos and videos to poses."""
