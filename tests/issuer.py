"""An issuer of access tokens on loopback, which signs whatever a test asks for."""

import json
import time
import uuid

import jwt
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa

AUDIENCE = "https://docs.example/mcp"
_NEW_KEY = {
    "RS256": lambda: rsa.generate_private_key(65537, 2048),
    "PS256": lambda: rsa.generate_private_key(65537, 2048),
    "ES256": lambda: ec.generate_private_key(ec.SECP256R1()),
    "EdDSA": ed25519.Ed25519PrivateKey.generate,
}


class SigningKey:
    def __init__(self, algorithm="RS256", key_id=None):
        self.algorithm, self.id, self.private = algorithm, key_id or uuid.uuid4().hex, _NEW_KEY[algorithm]()

    def published(self):
        algorithm = jwt.get_algorithm_by_name(self.algorithm)
        return algorithm.to_jwk(self.private.public_key(), as_dict=True) | {"kid": self.id, "use": "sig"}


class FakeIssuer:
    """Publishes its metadata and key on an `Origin`. `variables` make docshelf accept its tokens."""

    def __init__(self, origin):
        self.origin, self.url = origin, f"{origin.url}/realm"
        self.variables = {"DOCSHELF_OAUTH_ISSUER": self.url, "DOCSHELF_OAUTH_AUDIENCE": AUDIENCE}
        metadata = {"issuer": self.url, "jwks_uri": f"{origin.url}/keys.json"}
        origin.files["/realm/.well-known/openid-configuration"] = json.dumps(metadata)
        self.use(SigningKey())

    def use(self, key):
        self.key = key
        self.origin.files["/keys.json"] = json.dumps({"keys": [key.published()]})

    def claims(self, **changes):
        """A claim given as None is left out."""
        claims = {"iss": self.url, "aud": AUDIENCE, "sub": "first", "exp": int(time.time()) + 7200} | changes
        return {name: value for name, value in claims.items() if value is not None}

    def token(self, key=None, **changes):
        key = key or self.key
        return jwt.encode(self.claims(**changes), key.private, key.algorithm, {"kid": key.id})

    def bearer(self, key=None, **changes):
        return {"Authorization": f"Bearer {self.token(key, **changes)}"}
