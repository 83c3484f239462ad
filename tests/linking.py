"""How a test's program is linked with libsonde."""

import shlex

from harness import BUILD, ROOT

LIBRARIES = BUILD / "lib"
LINK = shlex.join([f"-I{ROOT}/include", f"-L{LIBRARIES}", f"-Wl,-rpath,{LIBRARIES}", "-lsonde", "-pthread"])
