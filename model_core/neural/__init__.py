"""Everything that needs torch and transformers. Importing this takes seconds."""
