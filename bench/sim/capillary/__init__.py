"""The capillary cell: a sprung gripper that picks bendable tubes from a rack."""
