"""What several commands say about how much the hooks keep."""

MODES = {
    "on": "keep your conversations and tell the agent what is known",
    "inject": "keep nothing, but still tell the agent what is known",
    "off": "keep nothing and tell the agent nothing",
}
WHAT_IS_KEPT = (
    "The journal will keep your messages and the agent's answers, remarks, commands and errors, on this machine.\n"
    "'journal off' stops that in a project, and text inside <private>...</private> is never kept."
)
