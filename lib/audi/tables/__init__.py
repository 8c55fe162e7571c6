"""How a table, a column or a check is declared, and the registry of them all. No I/O."""
