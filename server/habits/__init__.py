"""A person's expert system, for the API, the console and the command line alike."""
