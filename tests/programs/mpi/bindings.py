"""The calls of bindings.F90, through mpi4py."""

from array import array

from mpi4py import MPI

world = MPI.COMM_WORLD
values = array("i", [1] * 10)
for _ in range(5):
    if world.rank == 0:
        world.Send(values, 1)  # the send
    else:
        world.Recv(values, 0)
    world.Barrier()  # the barrier in the loop
world.Barrier()  # the last barrier
world.Allgather(MPI.IN_PLACE, [values, 3, MPI.INT])
room = array("i", [0] * 99)
MPI.Request.Waitall([world.Irecv(room, world.rank, 1), world.Isend([values, 7, MPI.INT], world.rank, 1)])
