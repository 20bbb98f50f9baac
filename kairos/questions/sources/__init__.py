"""The public benchmarks, from the Hub or from local copies."""
