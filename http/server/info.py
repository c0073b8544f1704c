"""What the daemon says of itself."""

from crook.actors.support.shapes import OMITTED, Omittable, omit_empty, shape
from crook.http.server.services import Services
from crook.http.server.wire import public_url

BRIDGE_VERSION = 11  # Of gothalo's API.


@shape
class Machine:
    """Another of the user's crooks."""

    name: str
    url: str


@shape
class Info:
    """Who this is. `version` is that of gothalo's API, not of crook."""

    server_id: str
    server_name: str
    version: int = BRIDGE_VERSION
    public_url: Omittable[str] = OMITTED
    machines: Omittable[list[Machine]] = OMITTED


def info_of(services: Services) -> Info:
    identity = services.identity
    machines = [Machine(name=name, url=url) for name, url in identity.machines.items()]
    return Info(
        server_id=identity.server_id,
        server_name=identity.server_name,
        public_url=omit_empty(public_url(services)),
        machines=omit_empty(machines),
    )
