"""What all routes share: serving, access, sockets, and reading and writing the wire."""
