"""The checks that `crook doctor` prints. `crook setup` shares some."""
