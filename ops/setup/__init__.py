"""What `crook setup` changes on the machine, and how each change is taken back."""
