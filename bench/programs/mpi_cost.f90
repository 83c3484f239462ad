! Prints the least nanoseconds that a call through `use mpi_f08` takes. It passes two frames of the binding.
program mpi_cost
    use mpi_f08
    implicit none
    integer, parameter :: rounds = 41, repeats = 5000
    integer :: round, i
    double precision :: sent(8) = 0, received(8), start, least = huge(1d0)

    call MPI_Init()
    do round = 1, rounds
        start = MPI_Wtime()
        do i = 1, repeats
            call MPI_Allreduce(sent, received, 8, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
        end do
        least = min(least, (MPI_Wtime() - start) * 1d9 / repeats)
    end do
    print '(a, f0.2)', 'takes ', least
    call MPI_Finalize()
end program
