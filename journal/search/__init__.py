"""Search: one ranking across all kinds of record. This file loads nothing, since a hook needs only candidates.py.

engine.py runs a search: query.py parses the text, candidates.py picks a pool from the index, scoring.py and ranking.py
order it with the numbers in weights.py, and quotes.py or excerpts.py cuts out what to show.
"""
