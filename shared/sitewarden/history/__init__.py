"""What can be made of a page's snapshots? Pure functions of captures, which are fit to run in another process."""
