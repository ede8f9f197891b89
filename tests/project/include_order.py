"""Checks that each header can be the first that a source includes.

A header that includes its *_impl.hpp at its end can close a cycle, in which code is read before what it needs.
Following the includes finds those far sooner than compiling each header does.
"""

import re
import sys
from pathlib import Path

INCLUDE = Path("include")


def includes_around_code(path):
    before, *after = re.split(r"^namespace ", path.read_text(), maxsplit=1, flags=re.MULTILINE)
    return [re.findall(r'#include "(.*\.hpp)"', part) for part in (before, "".join(after))]


def read_too_early(header, includes, is_read):
    """Reads as the preprocessor does; yields each header whose code comes before one that it includes."""
    if header in is_read:
        return
    is_read[header] = False
    before, after = includes[header]
    for needed in before:
        yield from read_too_early(needed, includes, is_read)
        if not is_read[needed]:
            yield header, needed
    is_read[header] = True
    for body in after:
        yield from read_too_early(body, includes, is_read)


def main():
    includes = {str(path.relative_to(INCLUDE)): includes_around_code(path) for path in INCLUDE.rglob("*.hpp")}
    faults = [
        f"with {first} first, {header} is read before {needed}, which it includes"
        for first in sorted(includes)
        for header, needed in read_too_early(first, includes, {})
    ]
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
