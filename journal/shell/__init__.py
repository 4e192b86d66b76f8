"""What a command line does, as far as its words and its output show. Nothing here runs it or knows a database."""
