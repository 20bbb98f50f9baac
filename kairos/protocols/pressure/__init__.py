"""Any pressure from one file, applied to right and wrong beliefs alike."""
