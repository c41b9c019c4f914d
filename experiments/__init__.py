"""The command line: training, tournaments, recording and benchmarks."""
