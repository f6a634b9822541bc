"""People's labels: sampling, sheets, the review site, and calibration of a judge against them."""
