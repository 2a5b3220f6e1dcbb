"""The names of what Liftline reads and writes in a project folder."""

SETTINGS_FILE = "liftline.yaml"
MODELS_FOLDER = "models"
WAREHOUSE_FILE = "warehouse.duckdb"
REPORTS_FOLDER = "reports"
REPORTS_INDEX = "index.html"
ALLOCATIONS_FOLDER = "allocations"
STATE_FOLDER = ".liftline"
