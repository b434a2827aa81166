"""What people do: the queue, their labels and history, agreement, and bundles."""
