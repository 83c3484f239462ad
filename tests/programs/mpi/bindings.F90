! The same calls through mpif.h, `use mpi` or `use mpi_f08`, as BINDING is 77, 90 or 8.
#if BINDING == 8
#define AND_ERROR
#define ERROR
#else
#define AND_ERROR , error
#define ERROR error
#endif
program bindings
#if BINDING == 8
    use mpi_f08
#elif BINDING == 90
    use mpi
#endif
    implicit none
#if BINDING == 77
    include 'mpif.h'
#endif
    integer :: rank, error, i, values(10), room(99)
#if BINDING == 8
    type(MPI_Request) :: requests(2)
#else
    integer :: requests(2)
#endif

    values = 1
    call MPI_Init(ERROR)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank AND_ERROR)
    do i = 1, 5
        if (rank == 0) call MPI_Send(values, 10, MPI_INTEGER, 1, 0, MPI_COMM_WORLD AND_ERROR) ! the send
        if (rank == 1) call MPI_Recv(values, 10, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE AND_ERROR)
        call MPI_Barrier(MPI_COMM_WORLD AND_ERROR) ! the barrier in the loop
    end do
    call MPI_Barrier(MPI_COMM_WORLD AND_ERROR) ! the last barrier
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, values, 3, MPI_INTEGER, MPI_COMM_WORLD AND_ERROR)
    call MPI_Irecv(room, 99, MPI_INTEGER, rank, 1, MPI_COMM_WORLD, requests(1) AND_ERROR)
    call MPI_Isend(values, 7, MPI_INTEGER, rank, 1, MPI_COMM_WORLD, requests(2) AND_ERROR)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE AND_ERROR)
    call MPI_Finalize(ERROR)
end program
