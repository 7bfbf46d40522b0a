"""The analyst that needs no key or network: it extracts from structure and never invents."""
