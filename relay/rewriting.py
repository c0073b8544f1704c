"""Pointing one tag of a page at the relays, where it names the servers. No I/O.

Only what the parser loads by itself is changed here. Links, forms and styles are left to the page's
script, which also shows the page each changed attribute as it was written, so that it hydrates.
"""

import html
import re
from collections.abc import Callable

from crook.relay import headers
from crook.relay.endpoints import Endpoints
from crook.relay.markup import Tag

URL_ATTRIBUTES = (b"src", b"href", b"poster", b"data")
URL_LISTS = (b"srcset", b"imagesrcset")
IN_MEDIA = (b"source", b"track")  # Their parent decides whether they send cookies.
WITH_COOKIES = b"use-credentials"
_URL_IN_LIST = re.compile(rb"(?<![^\s,])(?:https?:)?//\S*[^\s,]", re.IGNORECASE)
_IMPORTED = re.compile(rb"""(\b(?:from|import)\s*+\(?+\s*+["'])((?:https?:)?//[^"'\s]+)""")
_MAPPED = re.compile(rb'(:\s*")((?:https?:)?//[^"\s]+)')

Changes = dict[bytes, bytes]  # New values by attribute, with entities as in the page.


def rewrite(
    tag: Tag, endpoints: Endpoints, nonce: str, fit_policies: Callable[[str], str]
) -> bytes:
    """Return the tag, and any content that came with it, as the browser should get them."""
    content = tag.content
    if tag.name == b"meta":
        changes = _meta_changes(tag, endpoints, fit_policies)
    elif endpoints.siblings is None:
        changes = {}
    elif content and tag.value(b"type") == b"importmap":
        changes, content = {}, _MAPPED.sub(lambda m: m[1] + _mapped(m[2], endpoints), content)
    elif content:
        content = _IMPORTED.sub(lambda m: m[1] + endpoints.to_relay_url(m[2]), content)
        to_sibling = any(_is_a_siblings(m[2], endpoints) for m in _IMPORTED.finditer(content))
        changes = {b"crossorigin": WITH_COOKIES} if to_sibling else {}
    else:
        changes = _url_changes(tag, endpoints)
    if content != tag.content and not tag.value(b"nonce"):  # A policy may know it by its hash.
        changes[b"nonce"] = nonce.encode()
    return _with_changes(tag, changes) + content if changes else tag.text + content


def _url_changes(tag: Tag, endpoints: Endpoints) -> Changes:
    if b"//" not in tag.text and tag.name != b"link":
        return {}
    attributes, kinds = tag.attributes(), tag.value(b"rel").lower().split()

    # These go without cookies. Modules are known by their URLs, so no pass can be put in those.
    is_cors = b"crossorigin" in attributes or tag.value(b"type") == b"module"
    is_cors = is_cors or b"modulepreload" in kinds or b"manifest" in kinds
    takes_cookies = is_cors and tag.name in (b"script", b"link")
    # A style sheet's fonts are let in by the pass that their Referer then has.
    takes_pass = b"stylesheet" in kinds or tag.name in IN_MEDIA or (is_cors and not takes_cookies)

    def relayed(url: bytes) -> bytes:
        plain = endpoints.to_relay_url(url, explain=True)
        if not (takes_pass and _is_a_siblings(plain, endpoints)):
            return plain
        text = html.unescape(url.decode("latin-1")).encode("latin-1", "xmlcharrefreplace")
        return endpoints.to_relay_url(text, with_pass=True).replace(b"&", b"&amp;")

    changes = {}
    for name, attribute in attributes.items():
        value = given = attribute.value.strip()
        if name in URL_ATTRIBUTES:
            value = relayed(given)
        elif name in URL_LISTS:
            value = _URL_IN_LIST.sub(lambda url: relayed(url[0]), given)
        if value != given:
            changes[name] = value
    is_own_manifest = b"manifest" in kinds and (changes or b"//" not in tag.value(b"href"))
    to_sibling = any(_is_a_siblings(url, endpoints) for url in changes.values())
    if is_own_manifest or (takes_cookies and to_sibling):
        changes[b"crossorigin"] = WITH_COOKIES
    return changes


def _is_a_siblings(url: bytes, endpoints: Endpoints) -> bool:
    return endpoints.relay_named_by(url) not in (None, endpoints.own)


def _mapped(url: bytes, endpoints: Endpoints) -> bytes:
    """Translate an address in an import map. One that stands for a prefix can have no query."""
    return endpoints.to_relay_url(url, with_pass=not url.endswith(b"/"))


def _meta_changes(tag: Tag, endpoints: Endpoints, fit_policies: Callable[[str], str]) -> Changes:
    header, given = tag.value(b"http-equiv").lower(), tag.value(b"content")
    content = given
    if header == b"content-security-policy":
        policy = fit_policies(html.unescape(given.decode("latin-1")))
        content = html.escape(policy).encode("latin-1", "xmlcharrefreplace")
    elif header == b"refresh":
        content = headers.refresh(given, endpoints)
    elif tag.value(b"name").lower() == b"referrer":
        content = headers.referrer_policy(given, endpoints)
    return {b"content": content} if content != given else {}


def _with_changes(tag: Tag, changes: Changes) -> bytes:
    """Write the new values, and keep the old ones for the page's script under `data-crook-`."""
    text, attributes = tag.text, tag.attributes()
    new = {n: b'%s="%s" ' % (n, value.replace(b'"', b"&quot;")) for n, value in changes.items()}
    # Each takes the old one's place, so that the element's markup can be shown as it was.
    for name, attribute in reversed(attributes.items()):
        if name in changes:
            text = b"%s%sdata-crook-%s" % (
                text[: attribute.start],
                new.pop(name),
                text[attribute.start :],
            )
    opening = len(tag.name) + 1
    added = b' %sdata-crook="%s"' % (b"".join(new.values()), b" ".join(changes))
    return text[:opening] + added + text[opening:]
