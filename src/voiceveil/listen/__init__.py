"""Everything that is measured from source samples."""
