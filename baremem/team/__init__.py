"""A lead hands sub-tasks to workers, and a memory ranks the workers before any has replied."""
