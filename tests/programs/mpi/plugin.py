"""Calls plugin.c, which is opened late, lazily and for this script alone."""

import ctypes
import os
import sys
from _ctypes import dlopen

plugin = ctypes.CDLL(sys.argv[1], handle=dlopen(sys.argv[1], os.RTLD_LAZY | os.RTLD_LOCAL))
plugin.start()
for _ in range(300):
    plugin.meet()  # often
    if _ % 3 == 0:
        plugin.meet()  # seldom
plugin.end()
