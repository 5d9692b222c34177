"""The containers that hold records: JSON, CSV, Parquet and Arrow."""
