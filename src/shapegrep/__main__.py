"""Lets `python -m shapegrep` run the command line."""

from .cli import main

main()
