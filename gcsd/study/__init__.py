"""What people collect: the store, rating studies and their statistics."""
