import asyncio
import time

import pytest

from docshelf.web import slots
from docshelf.web.slots import CallSlots
from docshelf_core.errors import Busy
from docshelf_core.options import Limits
from tests.web.conftest import TOKEN, rpc, set_limits, tool_call

JSON = {"Content-Type": "application/json"}


def test_sixty_searches_a_minute_by_either_route(web, monkeypatch):
    http, search = web(), tool_call("search_docs", query="ferry")
    for _ in range(30):
        assert http.post("/mcp", json=search).status_code == 200
        assert http.get("/tools/search_docs?query=ferry").status_code == 200
    refused = http.post("/mcp", json=search)
    assert (refused.status_code, refused.json()["error"]["code"]) == (429, -32000)
    assert http.get("/health").status_code == 200  # probes have a window of their own
    now, wait = time.time, int(refused.headers["retry-after"])
    assert 0 < wait <= 60
    monkeypatch.setattr(time, "time", lambda: now() + wait)
    assert http.post("/mcp", json=search).status_code == 200


def test_guesses_at_the_token_count(web):
    set_limits(rate_units_per_minute=2)
    http = web(DOCSHELF_TOKEN=TOKEN)
    assert [http.post("/mcp", json=rpc("ping")).status_code for _ in range(3)] == [401, 401, 429]


def test_uncached_pages_are_budgeted_and_read_ones_stay_available(web, site, origin):
    set_limits(uncached_pages_per_minute=2)
    origin.files |= {f"/extra/{number}.md": f"# Extra {number}\n\nText." for number in range(4)}
    http = web(site)
    assert [http.get(f"/docs/site/extra/{number}").status_code for number in (0, 1, 2, 0)] == [200, 200, 429, 200]
    result = http.post("/mcp", json=tool_call("read_doc", url="extra/3")).json()["result"]
    assert result["isError"] and "2 uncached pages a minute" in result["content"][0]["text"]
    assert origin.statuses("/extra/2.md") == origin.statuses("/extra/3.md") == []


@pytest.mark.parametrize("path", ["/mcp", "/tools/search_docs"])
def test_the_body_cap(web, path):
    http, limit = web(), 256 * 1024
    body = (b'{"query": "ferry"}' if "tools" in path else b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}').ljust(limit)
    assert http.post(path, content=body, headers=JSON).status_code == 200
    for content in (body + b" ", iter([body, b" "])):  # declared, and chunked
        refused = http.post(path, content=content, headers=JSON)
        assert (refused.status_code, refused.headers["connection"]) == (413, "close")
    assert http.post(path, content=body, headers={"Content-Type": "text/plain"}).status_code == 415
    assert http.get("/health").json()["inFlightBodyBytes"] == 0


class Calls:
    """Calls that hold their slots until they are cancelled."""

    def __init__(self, **limits):
        self.slots, self.started = CallSlots(Limits(**limits)), []

    async def start(self, client):
        async def call():
            async with self.slots.hold(client):
                self.started.append(client)
                await asyncio.Event().wait()

        task = asyncio.create_task(call())
        await asyncio.sleep(0)
        return task

    async def end(self, task):
        task.cancel()
        await asyncio.sleep(0.01)


def test_a_client_waiting_for_its_own_share_does_not_block_the_queue():
    async def scenario():
        calls = Calls(concurrent_requests=2, concurrent_requests_per_client=1, queued_requests_per_client=1)
        first_a, _second_a, third_a, first_b, _first_c = [await calls.start(client) for client in "aaabc"]
        assert calls.started == ["a", "b"]
        assert isinstance(third_a.exception(), Busy)
        await calls.end(first_b)
        await calls.end(first_a)
        assert (calls.started, calls.slots.running, calls.slots.queued) == (["a", "b", "c", "a"], 2, 0)

    asyncio.run(scenario())


def test_a_wait_ends_and_leaves_nothing_behind(monkeypatch):
    monkeypatch.setattr(slots, "WAIT_SECONDS", 0.01)

    async def scenario():
        calls = Calls(concurrent_requests=1, queued_requests=1)
        running, waiting, refused = [await calls.start(client) for client in "abc"]
        assert calls.slots.are_saturated and isinstance(refused.exception(), Busy)
        with pytest.raises(Busy, match="No call finished"):
            await waiting
        await calls.end(running)
        assert (calls.started, calls.slots.running, calls.slots.queued) == (["a"], 0, 0)

    asyncio.run(scenario())


def test_slow_calls_hand_their_slots_on_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(slots, "SLOW_SECONDS", 0)

    async def scenario():
        calls = Calls(concurrent_requests=1, concurrent_requests_per_client=1, slow_requests=2)
        _tasks = [await calls.start(client) for client in "aabcd"]
        for _ in range(20):
            await asyncio.sleep(0)
        assert (calls.started, calls.slots.slow, calls.slots.queued) == (["a", "b", "c"], 2, 2)

    asyncio.run(scenario())
