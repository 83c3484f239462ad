! build: gfortran -O2 -g {src} -o {exe}
! With an argument, the loops are in Fortran's order. An assumed shape strides by a variable either way.
module orders
contains
  subroutine by_rows(a)
    integer(8) :: a(:, :)
    do i = 1, size(a, 1)
      do j = 1, size(a, 2)
        a(i, j) = a(i, j) + j
      end do
    end do
  end subroutine

  subroutine by_columns(a)
    integer(8) :: a(:, :)
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        a(i, j) = a(i, j) + j
      end do
    end do
  end subroutine
end module

program order
  use orders
  integer(8), allocatable :: a(:, :)
  real :: now = 0
  allocate (a(1500, 1500), source=0_8)
  do while (now < 0.45)
    if (command_argument_count() == 0) call by_rows(a)
    if (command_argument_count() > 0) call by_columns(a)
    call cpu_time(now)
  end do
  print *, a(2, 2) > 0
end program
