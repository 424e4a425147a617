"""The parts of applications.py: its systems, the solvers that it runs, and its tables."""
