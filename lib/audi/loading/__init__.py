"""What the lake takes in of the landed files, and what it holds back, sets aside or withdraws."""
