"""Reading agents' screens. No I/O, and no input is an error."""
