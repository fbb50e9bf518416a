from docshelf_core.bounded_cache import BoundedCache


def test_the_least_recently_used_goes_first_and_the_newest_stays_however_large():
    memory = BoundedCache(10)
    memory.put("a", "A", 4)
    memory.put("b", "B", 4)
    memory.get("a")
    memory.put("c", "C", 4)
    assert (memory.values(), memory.size) == (["A", "C"], 8)
    memory.put("d", "D", 11)
    assert (memory.values(), memory.size) == (["D"], 11)
