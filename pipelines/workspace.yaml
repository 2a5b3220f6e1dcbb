# What `liftline ui` loads.
load_from:
  - python_module:
      module_name: liftline.pipelines.location
      location_name: liftline
