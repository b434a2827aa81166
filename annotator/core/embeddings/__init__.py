"""Search by meaning, and comparing and tuning sentence encoders."""
