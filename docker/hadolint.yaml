ignored:
  # Debian's and Ubuntu's mirrors drop a package's old version, so an apt pin breaks with each security update.
  - DL3008
