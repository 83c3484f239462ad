import time

import numpy as np
import pyarrow as pa
import pyarrow.compute

pa.array(np.ones(1))  # which imports more
empty = np.empty(1 << 28)  # empty
ones = np.ones(16 << 20)  # ones
words = [str(number) * 4 for number in range(1_000_000)]  # objects
doubled = pyarrow.compute.add(pa.array(ones), 1.0)  # arrow
time.sleep(0.6)
np.ones(1 << 46)  # vast
