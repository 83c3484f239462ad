! The regions of guard.cpp, from Fortran.
program kernels
  use sonde
  implicit none
  character(20) :: padded = "inner"
  character(200) :: error
  integer :: i

  call sonde_begin_team("outer")
  do i = 0, 3
    call sonde_begin(padded)
    call sonde_begin("kernel  ", mod(i, 2))
    call sonde_end("kernel", mod(i, 2))
    call sonde_end("inner")
    call sonde_begin("caught")
    call sonde_end("caught")
  end do
  call sonde_end_team("outer")
  print *, sonde_read("inner", "calls", error)
  call sonde_start("cahce", error)
  print *, trim(error)
end program
