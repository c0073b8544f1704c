"""What requests call. A service reads tables, and never imports an observer."""
