"""Where do ids come from? Most derive from what they name, so that work done twice has one effect."""

from hashlib import blake2b
from secrets import token_hex


def derived_id(*parts: object) -> str:
    return blake2b("\0".join(map(str, parts)).encode(errors="surrogatepass"), digest_size=16).hexdigest()


def random_id() -> str:
    return token_hex(16)
