"""What the causes are judged on: the residuals and readings around an alarm."""
