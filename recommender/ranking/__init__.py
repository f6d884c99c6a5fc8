"""Which apps a person should use next: `training.fit` learns it and `model.Model` serves it."""
