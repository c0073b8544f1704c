"""Whose certificates crook believes when it is the client."""

import ssl

import certifi


def client_context() -> ssl.SSLContext:
    """A TLS context that trusts the system's authorities, or SSL_CERT_FILE's, and Mozilla's.

    Mozilla's are added because python.org's Python for macOS comes with none. Loading them
    blocks, so call it in a thread.
    """
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context
