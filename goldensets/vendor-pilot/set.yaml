name: vendor-pilot
description: A few synthetic cases of a made-up bicycle shop, for the benchmark in this folder.
agent: {replay: vendor-a.csv, family: none}
