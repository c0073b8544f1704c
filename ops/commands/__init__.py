"""What each command does. ops/cli.py names them."""
