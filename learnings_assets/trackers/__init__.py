"""Where tickets are filed."""
