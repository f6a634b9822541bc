"""The `judge` command with the embedded judge's tuning taken out: one input at a time, on one core."""

import os

from judge.cli.app import main
from judge.judges.embedded import models
from judge.judges.local_judge import LocalJudge

assert LocalJudge.batch_size > 1 and models._BATCH_TOKENS > 1
os.environ["OMP_NUM_THREADS"] = "1"
LocalJudge.batch_size = models._BATCH_TOKENS = 1
main()
