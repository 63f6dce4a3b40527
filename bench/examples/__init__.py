"""The controllers and monitors of built-in scenarios. They use only what a user's code can."""
