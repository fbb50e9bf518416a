"""Orders for builds that take too long for a call. A detached process or the builder function fills them."""

import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

from docshelf_core.digests import digest
from docshelf_core.errors import StoreError
from docshelf_core.sources.base import Source
from docshelf_core.sources.kinds import KINDS, spec_class
from docshelf_core.sources.spec import SourceSpec

ORDER_FORMAT = 2
_ORDER_AGAIN_SECONDS = 120
_BETWEEN_MERGES_SECONDS = 20  # While many packs are being built, each call finds something new to merge.


@dataclass(frozen=True)
class Order:
    """Asks for one source to be built completely. It carries the spec, so the builder need not know the source."""

    spec: SourceSpec
    state: str = ""  # Two orders for one spec in one state are the same work.
    round: int = 1  # A build that runs out of time goes on in another round.
    fresh_after: float | None = None  # As it was in the first round.
    embeds_chunks: bool = False  # The first order for a source ends with one vector a page, and sends this one.

    @property
    def subject(self) -> str:
        """Orders with one subject are filled in turn."""
        return digest(self.spec.model_dump_json())

    def encode(self) -> str:
        spec = {"kind": self.spec.kind, "spec": self.spec.model_dump(mode="json", exclude_defaults=True)}
        progress = {"state": self.state, "round": self.round, "fresh_after": self.fresh_after}
        return json.dumps({"version": ORDER_FORMAT, **spec, **progress, "embeds_chunks": self.embeds_chunks})


@dataclass(frozen=True)
class MergeOrder:
    """Asks for the packs that these heads name to be merged."""

    heads: Sequence[str]
    state: str = ""
    round: int = 1  # The builder function sends it once more, to follow the orders for chunk vectors.

    subject = "merge"

    def encode(self) -> str:
        return json.dumps({"version": ORDER_FORMAT, **asdict(self)})


AnyOrder = Order | MergeOrder
# Passes orders to a builder somewhere else, and returns at once.
Dispatch = Callable[[Sequence[AnyOrder]], None]


def decode_order(text: str) -> AnyOrder:
    fields = json.loads(text)
    if fields.pop("version", None) != ORDER_FORMAT or ("heads" not in fields and fields["kind"] not in KINDS):
        raise StoreError("The build queue holds a message from another version of docshelf")
    if "heads" in fields:
        return MergeOrder(**fields)
    spec = spec_class(fields.pop("kind")).model_validate(fields.pop("spec"))
    return Order(spec, **fields)


class OrderSender:
    """Sends orders, but repeats one only now and then."""

    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch = dispatch
        self._sent: dict[str, tuple[str, float]] = {}
        self._merge_state, self._merge_sent_at = "", -math.inf

    def send(self, wanted: Sequence[tuple[Source, object]]) -> None:
        """Each source comes with a value that changes whenever there is new work to do on it."""
        now, orders = time.monotonic(), []
        for source, situation in wanted:
            state = digest(situation)
            sent_state, sent_at = self._sent.get(source.key, ("", 0))
            if sent_state != state or now - sent_at > _ORDER_AGAIN_SECONDS:
                self._sent[source.key] = state, now
                orders.append(Order(source.spec, state))
        if orders:
            self._dispatch(orders)

    def send_merge(self, order: MergeOrder) -> None:
        pause = _ORDER_AGAIN_SECONDS if order.state == self._merge_state else _BETWEEN_MERGES_SECONDS
        if time.monotonic() - self._merge_sent_at > pause:
            self._merge_state, self._merge_sent_at = order.state, time.monotonic()
            self._dispatch([order])
