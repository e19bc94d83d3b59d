"""The global classifier of the 2002 paper (section 2): independent components, then boosting."""
