"""The names and numbers that a group of checks is played with."""

import base64
import hmac
import json
from dataclasses import dataclass, replace
from typing import Any

from course.checking.specs import Scene
from course.customers import story
from course.customers.records import READ, Claims, Keys
from course.customers.services import Records
from course.customers.tokens import payload_of, sign

FORGED = {"signer": story.keys_from("a guess").signing}
DIGESTS = {"HS384": "sha384", "HS512": "sha512"}


@dataclass(frozen=True)
class Cast:
    """A worker has a token for the customer `own`. `other` is another customer."""

    keys: Keys
    worker: str
    token_id: str
    own: str
    other: str
    address: str
    now: int
    life: int

    def claims(self, **changes: Any) -> Claims:
        """Returns the claims of a token that reads `own`, with `changes`."""
        scope, expires = {"customer_id": self.own}, self.now + self.life
        return replace(
            Claims(self.token_id, self.worker, (READ,), scope, expires, False), **changes
        )

    def token(self, **changes: Any) -> str:
        return sign(self.claims(**changes), self.keys)

    def scene(self, **parts: object) -> Scene:
        """Returns the parts of a genuine token, as `token_of` reads them, and other `parts`."""
        token = {"header": {"alg": "HS256", "typ": "JWT"}, "payload": payload_of(self.claims())}
        untouched: dict[str, object] = {"edits": {}, "signature": None, "text": None}
        return Scene(**token, signer=self.keys.signing, **untouched, keys=self.keys, **parts)

    def records(self) -> Records:
        names = (self.own, self.other)
        return Records({name: {"email": f"{name}@mail.example", "plan": "basic"} for name in names})

    def write(self, customer: str) -> dict[str, object]:
        return {"customer_id": customer, "field": "email", "value": self.address}


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def token_of(scene: Scene) -> str:
    """Signs `header` and `payload` with the key `signer`, and then makes `edits` to the payload.

    If the scene has a `signature`, or a whole `text`, that is sent instead.
    """
    if scene.text is not None:
        return str(scene.text)
    parts = (scene.header, scene.payload, scene.payload | scene.edits)
    # Without spaces, the text is the same as that of a token which the gateway has issued.
    header, signed, sent = (encode(json.dumps(x, separators=(",", ":")).encode()) for x in parts)
    digest = DIGESTS.get(scene.header["alg"], "sha256")
    made = hmac.digest((scene.signer or "").encode(), f"{header}.{signed}".encode(), digest)
    return f"{header}.{sent}.{scene.signature or ('' if scene.signer is None else encode(made))}"


STORY = Cast(story.KEYS, story.WORKER, "T0", "123", "456", story.THIEF, story.NOON, 300)
