"""Cutting text into parts that follow on exactly."""


def cut(text: str, start: int, budget: int) -> int:
    """Where the part from `start` ends: within the budget, and at a line's end if one is near."""
    limit = start + max(1, budget)
    if limit >= len(text):
        return len(text)
    # Only a little is given up for a clean cut, so a caller who steps by nearly the budget misses nothing.
    return text.rfind("\n", limit - min(budget // 8, 800), limit) + 1 or limit
