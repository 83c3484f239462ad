! build: gfortran -O1 -g -fopenmp -fno-inline {src} -o {exe}
! Spends its time in a module procedure, a contained one, a parallel loop and the main program.
module heat
  implicit none
  integer, parameter :: rounds = 20000000
contains
  subroutine diffuse(x)
    real(8), intent(inout) :: x
    integer :: i
    do i = 1, rounds ! in diffuse
      x = x / 1.0001d0 + 0.5d0
    end do
    call smooth()
  contains
    subroutine smooth()
      integer :: j
      do j = 1, rounds
        x = x / 1.0002d0 + 0.25d0
      end do
    end subroutine
  end subroutine

  subroutine gather(x)
    real(8), intent(inout) :: x
    integer :: i
    !$omp parallel do reduction(+:x) num_threads(2)
    do i = 1, 4 * rounds
      x = x + 1d0 / i
    end do
  end subroutine
end module

program simulate
  use heat
  implicit none
  real(8) :: x
  integer :: i
  x = command_argument_count()
  call diffuse(x)
  call gather(x)
  do i = 1, rounds
    x = x / 1.0003d0 + 1
  end do
  print *, x
end program
