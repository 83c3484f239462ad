"""Waits for a child whose output it never reads."""

import subprocess
import sys

child = subprocess.Popen(["yes"], stdout=subprocess.PIPE)
sys.exit(child.wait())  # the wait
