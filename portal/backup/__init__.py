"""A backup is a SQLite database with this product's schema, whichever database it was taken from."""
