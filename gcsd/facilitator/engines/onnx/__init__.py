"""The CPU engine: a merged model with 8-bit weights, exported once and run by ONNX Runtime."""
