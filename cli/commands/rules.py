"""`vouch rules`: the group that the commands for habits and for tables join."""

import typer

from cli.commands import habits, rule_tables

app = typer.Typer()
rules = typer.Typer(help="Learn IF-THEN rules, and decide with them.", no_args_is_help=True)
rules.add_typer(habits.app)
rules.add_typer(rule_tables.app)
app.add_typer(rules, name="rules")
