"""What plays a lesson in the window, and makes lessons from what the window shows."""
