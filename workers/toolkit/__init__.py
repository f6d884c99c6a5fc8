"""Rules for any table, as the command line and the API both offer them. No store is involved."""
