"""The one way that the course reaches a server."""

import ipaddress

import httpx2


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def http_client(url: httpx2.URL) -> httpx2.Client:
    """A client that honours proxy variables, except for a server on this computer."""
    return httpx2.Client(trust_env=not is_loopback(url.host))
