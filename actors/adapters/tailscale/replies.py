"""What Tailscale's commands print, and the one fix for each thing that can be missing. No I/O."""

import sys
from typing import Any, NamedTuple

import msgspec

ADMIN_CONSOLE = "https://login.tailscale.com/admin"
PHONE_SYSTEMS = ("iOS", "android")
ON_MAC = sys.platform == "darwin"
START = "Open the Tailscale app." if ON_MAC else "Start it: sudo systemctl enable --now tailscaled"
CONNECT = "Connect in the Tailscale app." if ON_MAC else "Run: sudo tailscale up"
USE_TUN = "Start tailscaled without --tun=userspace-networking. A container needs /dev/net/tun."
BE_OPERATOR = "Run once: sudo tailscale set --operator=$USER"
ALLOW_INCOMING = (
    "Allow them in the Tailscale app." if ON_MAC else "Run: sudo tailscale set --shields-up=false"
)
NO_HTTPS = "HTTPS is not enabled on your tailnet.", f"Turn on HTTPS at {ADMIN_CONSOLE}/dns"


class TailscaleError(Exception):
    """Why Tailscale cannot give crook HTTPS, in one sentence, with what to do about it."""

    def __init__(self, text: str, fix: str) -> None:
        super().__init__(text)
        self.fix = fix


class NotPermitted(TailscaleError):
    """This user may not ask for certificates."""


class NotIssued(TailscaleError):
    """The certificate authority was asked, and gave none. It limits how often it may be asked."""


class Node(NamedTuple):
    """This machine on its tailnet."""

    name: str
    address: str


class _Peer(msgspec.Struct):
    name: str = msgspec.field(name="DNSName", default="")
    system: str = msgspec.field(name="OS", default="")


class _Tailnet(msgspec.Struct):
    magic_dns: bool = msgspec.field(name="MagicDNSEnabled", default=True)


class Status(msgspec.Struct):
    """The parts of `tailscale status --json` that matter here. Go writes null for what is empty."""

    state: str = msgspec.field(name="BackendState")
    has_interface: bool = msgspec.field(name="TUN", default=True)
    addresses: list[str] | None = msgspec.field(name="TailscaleIPs", default=None)
    own: _Peer | None = msgspec.field(name="Self", default=None)
    tailnet: _Tailnet | None = msgspec.field(name="CurrentTailnet", default=None)
    certified: list[str] | None = msgspec.field(name="CertDomains", default=None)
    peers: dict[str, _Peer] | None = msgspec.field(name="Peer", default=None)

    def has_phone(self) -> bool:
        return any(peer.system in PHONE_SYSTEMS for peer in (self.peers or {}).values())


def node_of(status: Status) -> Node:
    """The name and address at which this machine can serve HTTPS. Raises TailscaleError."""
    if status.state == "NeedsMachineAuth":
        fix = f"Approve it at {ADMIN_CONSOLE}/machines"
        raise TailscaleError("This machine is not yet approved on its tailnet.", fix)
    if status.state == "NeedsLogin":
        raise TailscaleError("Tailscale is logged out.", CONNECT)
    if status.state != "Running" or not status.addresses:
        raise TailscaleError("Tailscale is not connected.", CONNECT)
    if not status.has_interface:
        text = "Tailscale uses userspace networking, so there is no tailnet address to listen on."
        raise TailscaleError(text, USE_TUN)
    if status.tailnet and not status.tailnet.magic_dns:
        fix = f"Turn on MagicDNS at {ADMIN_CONSOLE}/dns"
        raise TailscaleError("MagicDNS is off, so a phone cannot find this machine by name.", fix)
    if not status.certified:
        raise TailscaleError(*NO_HTTPS)
    own = status.own.name.removesuffix(".") if status.own else ""
    name = own if own in status.certified else status.certified[0]
    return Node(name.lower(), min(status.addresses, key=lambda address: ":" in address))


def served_ports(config: dict[str, Any]) -> set[int]:
    """The ports that Tailscale itself answers on, from `tailscale serve status --json`."""
    parts = [config, *(config.get("Foreground") or {}).values()]
    return {int(port) for part in parts for port in part.get("TCP") or {}}


def failure(complaint: str, *, certifying: str = "") -> TailscaleError:
    """Explain a command that failed, from what it printed. `certifying` is `cert`'s name."""
    if "access denied" in complaint.lower():
        return NotPermitted("Tailscale gives certificates only to its operator.", BE_OPERATOR)
    if "failed to connect to local" in complaint.lower() or "failed to start" in complaint:
        return TailscaleError("Tailscale is not running.", START)
    if "does not support getting TLS certs" in complaint:
        return TailscaleError(*NO_HTTPS)
    if certifying:
        text = f"Tailscale got no certificate for {certifying}: {_last_line(complaint)}."
        return NotIssued(text, "Try again later: Let's Encrypt limits how often it may be asked.")
    return TailscaleError(f"Tailscale failed: {_last_line(complaint)}.", "See `tailscale status`.")


def _last_line(complaint: str) -> str:
    """Warnings and progress come first."""
    return (complaint.strip().splitlines() or ["it gave no reason"])[-1][:300].rstrip(".")
