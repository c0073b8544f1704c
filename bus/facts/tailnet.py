"""Owned by TailnetServer: whether crook serves HTTPS on the machine's tailnet name."""

import attrs

HERE = "this machine"  # The table's one key.


@attrs.frozen(kw_only=True)
class Site:
    """The name that the certificate is for, and where crook listens for it."""

    name: str
    address: str
    port: int

    @property
    def url(self) -> str:
        return f"https://{self.name}" + ("" if self.port == 443 else f":{self.port}")

    def is_named(self, host: str) -> bool:
        return host.removesuffix(".") == self.name


@attrs.frozen(kw_only=True)
class Tailnet:
    """The site, or a problem and its fix, or both: a site stays up while it cannot be renewed."""

    site: Site | None = None
    problem: str = ""
    fix: str = ""
