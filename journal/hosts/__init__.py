"""Hooks and setup for coding agents."""
