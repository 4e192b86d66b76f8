"""Asks a host's hook whether a call may run."""

SHELLS = {"claude": "Bash", "codex": "Bash", "gemini": "run_shell_command"}


def attempt(host, command=None, edit=None, **fields):
    """Send the event before a call, and return the reason for which it is denied, or None."""
    if command is not None:
        tool, arguments = SHELLS[host.name], {"command": command}
    elif host.name == "codex":
        tool, arguments = "apply_patch", {"command": f"*** Begin Patch\n*** Add File: {edit}\n+a\n*** End Patch"}
    else:
        tool, arguments = "write_file" if host.name == "gemini" else "Write", {"file_path": str(edit)}
    event = "BeforeTool" if host.name == "gemini" else "PreToolUse"
    reply = host.reply_to(event, tool_name=tool, tool_input=arguments, **fields)
    if reply is None or list(reply) == ["systemMessage"]:
        return None
    assert reply.pop("systemMessage").startswith("The journal stopped a call")
    if host.name == "gemini":
        assert reply == {"decision": "deny", "reason": reply["reason"]}
        return reply["reason"]
    reason = reply["hookSpecificOutput"]["permissionDecisionReason"]
    decision = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}
    assert reply == {"hookSpecificOutput": decision}
    return reason
