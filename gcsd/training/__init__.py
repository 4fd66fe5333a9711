"""SFT with CSFAL, then MRPO."""
