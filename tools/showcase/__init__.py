"""What do the screenshots show? A real installation that has watched made-up sites for two weeks."""
