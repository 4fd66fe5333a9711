"""The core of GCSD: dialogue -> model -> facilitator -> study -> training."""

import os

# These libraries read their telemetry switches when they are first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
# NumPy's idle threads spin after each small product, and take a core from the model that runs next.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
