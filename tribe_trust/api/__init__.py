"""The REST API. The modules here serve both apps; `v1` holds the trust endpoints."""
