"""The built-in fault kinds, one a module, each named as its `kind`."""
