"""Readers of the tasks that encoders are compared and tuned on."""
