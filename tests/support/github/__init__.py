"""A stand-in for GitHub, which the real gh reaches on a Unix socket.

    shop = github.create_repo("acme/shop")
    clone = shop.clone(home / "shop")       # `git push` and `git fetch` work in it.
    pull = shop.open_pull("fix")            # Or run `gh pr create` there.
    shop.check(pull.head, "test", "FAILURE", log="...")
    pull.thread("anna", "Why?")

schema.py runs queries on GitHub's published schema, model.py holds the repos and pull requests,
and server.py speaks HTTP and keeps the accounts.
"""

from tests.support.github.server import GitHub

__all__ = ["GitHub"]
