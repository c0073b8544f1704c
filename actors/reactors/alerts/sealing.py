"""The cryptography, all of it by libraries. Importing it is slow, so that waits for a first use."""

import base64
import time

import http_ece
import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec


def new_vapid_key() -> str:
    """Make a P-256 private key, in PEM."""
    key = ec.generate_private_key(ec.SECP256R1())
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(*form, serialization.NoEncryption()).decode()


def public_key_of(private_pem: str) -> str:
    """A private key's public point, in base64url, as browsers take it."""
    key = serialization.load_pem_private_key(private_pem.encode(), None).public_key()
    point = key.public_bytes(
        serialization.Encoding.X962, serialization.PublicFormat.UncompressedPoint
    )
    return base64.urlsafe_b64encode(point).rstrip(b"=").decode()


def signed(claims: dict[str, str], private_pem: str, algorithm: str, life: int) -> str:
    """Make a JWT that lasts `life` seconds. Raises ValueError for a key that is not one."""
    now = int(time.time())
    try:
        return jwt.encode({**claims, "iat": now, "exp": now + life}, private_pem, algorithm)
    except (jwt.PyJWTError, TypeError) as error:
        raise ValueError(str(error)) from None


def encrypted(message: bytes, p256dh: str, auth: str) -> bytes:
    """Encrypt for one browser's keys, by RFC 8291. Raises ValueError if they are not keys."""
    point, secret = (base64.urlsafe_b64decode(f"{text}==") for text in (p256dh, auth))
    if len(secret) != 16:
        raise ValueError("auth must be 16 bytes")
    ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256R1(), point)
    key = ec.generate_private_key(ec.SECP256R1())
    return bytes(http_ece.encrypt(message, private_key=key, dh=point, auth_secret=secret))
