"""Groups of people who use apps alike."""
