"""The trainer that every head shares. It knows no task by name."""
