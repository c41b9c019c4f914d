"""The referee behind the interfaces of other libraries."""
