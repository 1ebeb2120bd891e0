"""The supervised task: its records, their fold, and where the plan stands."""
