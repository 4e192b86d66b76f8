"""What happens when a host reports an event."""
