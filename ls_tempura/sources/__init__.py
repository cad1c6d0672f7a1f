"""Files and Label Studio projects as sources of queries."""
