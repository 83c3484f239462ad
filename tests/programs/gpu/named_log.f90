! Names its log as old Fortran programs do, with CUDA started before MPI. Rank n launches n + 1 kernels.
program named_log
  use iso_c_binding
  use mpi
  implicit none
  interface
    subroutine start_cuda(flags) bind(c, name="cuInit")
      import
      integer(c_int), value :: flags
    end subroutine
    subroutine launch(kernel, blocks, stream, duration_ns) bind(c)
      import
      character(kind=c_char) :: kernel(*)
      integer(c_int), value :: blocks, stream
      integer(c_int64_t), value :: duration_ns
    end subroutine
  end interface
  integer :: error, rank, i

  call start_cuda(0)
  call MPI_Init(error)
  call compute_profile_filename()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do i = 0, rank
    call launch("step" // c_null_char, 1, 0, 1_c_int64_t)
  end do
  call MPI_Finalize(error)
end program
