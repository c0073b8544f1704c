"""What git and the disk say of a work tree that may be finished, and removing one."""
