load_from:
  - python_module:
      module_name: learnings_assets.definitions
      location_name: learnings
