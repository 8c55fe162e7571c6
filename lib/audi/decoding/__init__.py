"""From landed JSON text to typed Arrow columns. It is plain Python on the executors, so no engine has a say in it."""
