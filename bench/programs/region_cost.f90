! Prints what a region's begin and end cost together, in seconds: the least of many short rounds.
program region_cost
  use, intrinsic :: iso_fortran_env
  use sonde
  implicit none
  integer, parameter :: calls = 10000
  integer(int64) :: start, finish, rate, least
  integer :: round, i

  least = huge(least)
  do round = 1, 200
    call system_clock(start, rate)
    do i = 1, calls
      call sonde_begin("stencil")
      call sonde_end("stencil")
    end do
    call system_clock(finish)
    least = min(least, finish - start)
  end do
  print *, "one", real(least, real64) / rate / calls
end program
