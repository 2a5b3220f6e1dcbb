# Loads the project in $LIFTLINE_PROJECT, or else the current folder.
load_from:
  - python_module:
      module_name: liftline.pipelines.location
      location_name: liftline
