"""Everything that needs torch and transformers. Importing this takes seconds."""

import os

# oneDNN compiles a kernel for each shape of batch, and a round uses more than its default 1,024.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "4096")
