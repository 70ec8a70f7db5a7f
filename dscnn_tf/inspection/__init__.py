"""Pictures and tables of records, and of what trained runs make of them."""
