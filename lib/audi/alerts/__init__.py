"""What a publish finds wrong, how much that matters, and whether it is news."""
