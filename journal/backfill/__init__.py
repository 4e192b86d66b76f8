"""Takes in a project's past: the hosts' transcripts, its commits, and its instruction and decision files."""
