"""Does sentiment predict returns? Stock selection and a price forecast, without hindsight."""
