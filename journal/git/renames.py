"""The names that a branch has had, from its reflog."""

import os
import re

from journal.git import Checkout
from journal.util.files import open_binary


def former_names(checkout: Checkout, branch: str) -> dict[str, int]:
    """Return each earlier name of a branch, with the second in which it gave that up."""
    if not (branch and checkout.common_dir):
        return {}
    try:
        with open_binary(os.path.join(checkout.common_dir, "logs", "refs", "heads", branch)) as file:
            lines = [line for line in file if b"\tBranch: renamed " in line]
    except OSError:
        return {}
    found = re.findall(r" (\d+) \S+\tBranch: renamed refs/heads/(\S+) to ", os.fsdecode(b"".join(lines)))
    return {name: int(at) for at, name in found}
