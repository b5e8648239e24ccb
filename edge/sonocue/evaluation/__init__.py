"""Episodes, their figures and the benchmark."""
