! build: gfortran -O2 -g {src} -o {exe}
! "reopen" and "text" have a fault, unless "repaired" follows.
program records
  character(16) :: task, mode
  character(999) :: line
  real(8), allocatable :: values(:)
  integer :: i
  call get_command_argument(1, task)
  call get_command_argument(2, mode)
  if (task == 'reopen') then
    if (mode == 'repaired') open(10, file='log', position='append')
    do i = 1, 150000
      if (mode /= 'repaired') open(10, file='log', position='append')
      write(10, '(a)') 'step'
      if (mode /= 'repaired') close(10)
    end do
  else if (task == 'text') then
    allocate(values(3000000))
    call random_number(values)
    if (mode == 'repaired') then
      open(10, file='values', access='stream', form='unformatted')
      write(10) values
    else
      open(10, file='values')
      write(10, *) values
    end if
  else
    line = 'x'
    open(10, file='data')
    write(10, '(a)') (line, i = 1, 100)
    rewind(10)
    read(10, '(a)') (line, i = 1, 100)
  end if
end program
