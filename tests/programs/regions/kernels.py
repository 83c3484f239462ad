"""The regions of guard.cpp, from Python."""

import sonde


@sonde.region
def caught():
    pass


@sonde.region("inner")
def fail(number):
    with sonde.region(f"kernel {number}"):
        raise KeyError


sonde.begin("outer")
for i in range(4):
    try:
        fail(i % 2)
    except KeyError:
        caught()
sonde.end("outer")
print(sonde.read("inner", "calls"))
try:
    sonde.start("cahce")
except sonde.Error as error:
    print(error)
