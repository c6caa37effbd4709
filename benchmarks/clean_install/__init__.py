"""Installing the last commit as users do. The `in_` files run inside the new environments."""
