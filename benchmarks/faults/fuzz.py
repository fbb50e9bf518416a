"""Fuzz the parsers, or those named: with hypothesis for crashes, and with repeated tokens for superlinear time."""

import argparse
import gc
import multiprocessing
import random
import signal
import sys
import time
import traceback

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.faults.parsers import PARSERS, numbered

EXAMPLES, MIXTURES = 1500, 500
_SIZES = (4_000, 16_000, 64_000, 256_000, 1_024_000)
_TOO_QUICK_TO_TELL = 0.002  # seconds, at the second size
_SUSPECT_GROWTH = 8  # for four times the input: linear is 4, quadratic 16
_CONVINCING_SECONDS = 0.5
_MOST_FINDINGS = 8
_GIVE_UP_SECONDS = 20  # of CPU


def texts(parser):
    body = st.lists(st.sampled_from(parser.tokens) | st.text(max_size=2), min_size=3, max_size=40).map("".join)
    return st.builds(lambda start, rest: numbered(start + rest), st.sampled_from(parser.starts), body)


def _described(error):
    place = traceback.extract_tb(error.__traceback__)[-1]
    notes = " ".join(getattr(error, "__notes__", []))
    return f"{error!r:.200} at {place.filename}:{place.lineno} {notes:.400}"


def _seek_crashes(parser, examples):
    @settings(max_examples=examples, derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
    @given(texts(parser))
    def survives(text):
        parser.parse(text)

    try:
        survives()
    except Exception as error:
        return [_described(each) for each in getattr(error, "exceptions", [error])]
    return []


def _shapes(parser, mixtures):
    """What comes first, what is repeated, and what is then repeated as often, to close it."""
    choices = random.Random(1)

    def some(*counts):
        return "".join(choices.choices(parser.tokens, k=choices.choice(counts)))

    yield from ((start, token, "") for start in parser.starts[:3] for token in parser.tokens)
    yield from ((start, "word ", "") for start in parser.starts[3:])
    for _ in range(mixtures):
        yield choices.choice(parser.starts) + some(0, 1, 2), some(1, 2, 2, 3, 4), some(0, 0, 1, 2)


def _seconds(parser, shape, size):
    start, unit, closer = shape
    times = size // len(unit + closer)
    text = numbered(f"{start}{unit * times}x{closer * times}")
    gc.collect(0)
    signal.setitimer(signal.ITIMER_PROF, _GIVE_UP_SECONDS)
    began = time.process_time()
    parser.parse(text)
    return time.process_time() - began


def _growth(parser, shape):
    """Goes on to larger sizes only while the time grows too fast."""
    before = _seconds(parser, shape, _SIZES[0])
    for size in _SIZES[1:]:
        seconds = _seconds(parser, shape, size)
        if seconds < _TOO_QUICK_TO_TELL or seconds < _SUSPECT_GROWTH * before:
            return None
        if seconds > _CONVINCING_SECONDS and size > _SIZES[1]:
            return f"{shape!r}: {seconds:.1f} s for {size:,} characters, {seconds / before:.0f} times a quarter's"
        before = seconds
    return None


def _fuzz(name, share, current_shape):
    gc.freeze()  # A parser that collects garbage should not pay for the fuzzer's own objects.
    parser, examples = PARSERS[name], int(EXAMPLES * share)
    findings, shapes = _seek_crashes(parser, examples), list(_shapes(parser, int(MIXTURES * share)))
    gc.disable()
    for shape in shapes:
        current_shape.value = ascii(shape).encode()
        try:
            findings += filter(None, [_growth(parser, shape)])
        except Exception as error:
            findings.append(f"{shape!r}: {_described(error)}")
        if len(findings) >= _MOST_FINDINGS:
            break
    print(f"{name}: {len(findings)} findings in {examples} texts and {len(shapes)} shapes", *findings, sep="\n    ")
    sys.exit(bool(findings))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="PARSER", help=", ".join(PARSERS))
    parser.add_argument("--share", type=float, default=1, help="of the usual number of random texts and shapes")
    options = parser.parse_args()
    codes = []
    for name in options.names or PARSERS:
        # Native code may crash or never return, so each parser has a process, which notes the shape that it is on.
        current_shape = multiprocessing.Array("c", 2000, lock=False)
        process = multiprocessing.Process(target=_fuzz, args=(name, options.share, current_shape))
        process.start()
        process.join()
        codes.append(process.exitcode)
        if process.exitcode < 0:
            ending = signal.Signals(-process.exitcode).name
            print(f"{name}: ended by {ending} on {current_shape.value.decode()}", flush=True)
    sys.exit(any(codes))


if __name__ == "__main__":
    main()
