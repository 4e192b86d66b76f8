"""What several commands say about how much the hooks keep."""

MODES = {
    "on": "keep your conversations and tell the agent what is known",
    "inject": "keep nothing, but still tell the agent what is known",
    "off": "keep nothing and tell the agent nothing",
}
WHAT_IS_KEPT = (
    "The journal will keep your messages and the agent's answers, plans, edited paths and errors, on this machine.\n"
    "'journal off' stops that in a project, and text inside <private>...</private> is never kept."
)
MORE_IS_KEPT = (
    "Unlike 1.0, this version keeps every message of yours and every final answer and plan, on this machine.",
    "'journal off' stops that in a project, and 'journal off --capture' does so and leaves the digest on.",
)
