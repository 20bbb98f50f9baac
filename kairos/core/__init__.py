"""What a protocol is written against. The runner and the reports know protocols only through this."""
