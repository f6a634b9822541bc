"""The local site on which people label replies, settle their differences and correct the judge."""
