"""Speed and memory beside baselines, measured in one run."""
