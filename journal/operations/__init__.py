"""The application layer: typed operations, with no cap on what they return.

An operation takes a Context and checked values, and runs in its own transaction or joins the caller's. Tools, commands
and the Python API only adapt them. There is one module for each subject, and this file loads none of them.
"""
