"""Readers of past conversations that hooks seldom or never load. Each module has one format."""

# The modules whose `Reader` is a `StoreReader`. Where a host keeps a conversation twice, the fuller format is first.
STORES = ("opencode", "cursor_editor", "cursor_cli", "cursor_transcript", "vscode", "cline", "antigravity")
