! build: gfortran -O0 -g {src} -o {exe}
program arrays
  implicit none
  real(8) :: mesh(8*1024*1024)
  common /geometry/ mesh
  real(8), allocatable :: field(:)
  allocate(field(12*1024*1024)) ! // allocate
  mesh = 1
  field = 2
  call sleep(1)
  print *, mesh(5) + field(7)
end program
