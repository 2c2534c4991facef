"""A throwaway certificate authority."""

import trustme


def certificates(folder, name="127.0.0.1"):
    """Write the files as cert-manager names them, and return them as settings."""
    folder.mkdir(exist_ok=True)
    authority = trustme.CA()
    issued = authority.issue_cert(name)
    authority.cert_pem.write_to_path(folder / "ca.crt")
    issued.cert_chain_pems[0].write_to_path(folder / "tls.crt")
    issued.private_key_pem.write_to_path(folder / "tls.key")
    return {
        "tls_ca_file": folder / "ca.crt",
        "tls_cert_file": folder / "tls.crt",
        "tls_key_file": folder / "tls.key",
    }
