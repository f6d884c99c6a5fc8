"""IF-THEN rules: mined from habits or learned from tables, and reasoned with."""
