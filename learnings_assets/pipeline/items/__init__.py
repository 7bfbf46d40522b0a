"""The `items` asset: gives each item a verdict, and links it to earlier ones."""
