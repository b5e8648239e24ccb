"""The box's own TLS certificate. Nobody vouches for it, so people check its fingerprint."""

import datetime
import socket
import ssl
from ipaddress import ip_address
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from sonocue.device.access import RESET
from sonocue.device.records import write_private
from sonocue.errors import InputError

CABLE_ADDRESS = "169.254.77.1"
# Whatever the box's clock says. The end is RFC 5280's way of saying that there is none.
_VALID = datetime.datetime(1970, 1, 1), datetime.datetime(9999, 12, 31, 23, 59, 59)


def host_name() -> str:
    return f"{socket.gethostname().partition('.')[0].lower()}.local"


def make_certificate(path: Path) -> None:
    key, pem = ec.generate_private_key(ec.SECP256R1()), serialization.Encoding.PEM
    serial = x509.random_serial_number()
    name = x509.Name.from_rfc4514_string(f"CN=sonocue {serial % 16**8:08x}")
    places = [x509.DNSName(host_name()), x509.IPAddress(ip_address(CABLE_ADDRESS))]
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), serial, *_VALID)
        .add_extension(x509.SubjectAlternativeName(places), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    write_private(path, private + certificate.public_bytes(pem))


def fingerprint(path: Path) -> str:
    """Its SHA-256, as a browser shows it. Raises InputError if it could not be served."""
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(path)
        certificate = x509.load_pem_x509_certificate(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"The certificate {path.name} is missing or damaged: {RESET}") from error
    return certificate.fingerprint(hashes.SHA256()).hex()
