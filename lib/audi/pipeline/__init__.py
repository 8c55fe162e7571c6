"""Plans and runs the declared tables. It knows none of them by name."""
