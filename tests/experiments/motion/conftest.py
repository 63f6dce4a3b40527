# The tests run the examples themselves: one of them needs the real data beside it.
collect_ignore = ["examples"]
