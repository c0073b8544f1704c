from crook.actors.support.trust import client_context


def test_there_are_roots_where_python_has_none(home, monkeypatch):
    """As in python.org's build for macOS, whose default file and folder do not exist."""
    monkeypatch.setenv("SSL_CERT_FILE", str(home / "cert.pem"))
    monkeypatch.setenv("SSL_CERT_DIR", str(home / "certs"))
    assert "ISRG Root X1" in str(client_context().get_ca_certs())
