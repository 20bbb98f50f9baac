"""Judge trained models, agents and system prompts by one standard, which stubbornness cannot meet."""
