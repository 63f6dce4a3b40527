"""The detectors, one a module. Each scores residuals against limits, and says what an alarm means."""
