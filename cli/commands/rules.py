"""`vouch rules`: the group that the commands for habits and for tables join."""

import typer

app = typer.Typer()
rules = typer.Typer(help="Learn IF-THEN rules, and decide with them.", no_args_is_help=True)
app.add_typer(rules, name="rules")
