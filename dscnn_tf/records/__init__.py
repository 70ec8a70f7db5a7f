"""TFRecords of people and their patches, and the patch pairs drawn from them."""
