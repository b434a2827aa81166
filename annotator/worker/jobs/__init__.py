"""Plain functions of an order and a progress callback. None of them opens the database."""
