"""One rule set as a list, a tree or a network; ranked, drawn, chained and saved."""
