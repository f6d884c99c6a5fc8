"""What is stored: the schema, the two stores, and data on its way in and out."""
