! Names sections of a program, so that they are timed and counted. See sonde.h for what each call does.
!
! A compiled module suits only one compiler, so compile this file with your program, and link with -lsonde.
! Trailing blanks are no part of a name. With SONDE_DISABLE defined, the calls are empty and need no library.
module sonde
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: sonde_begin, sonde_end, sonde_begin_team, sonde_end_team
  public :: sonde_start, sonde_read, sonde_print, sonde_write

#ifdef SONDE_DISABLE
#define WHEN_ENABLED(statement) continue
#else
#define WHEN_ENABLED(statement) statement
#endif

  abstract interface
    subroutine takes_text(text) bind(c)
      import
      character(kind=c_char) :: text(*)
    end subroutine
    subroutine takes_size(text, size) bind(c)
      import
      character(kind=c_char), intent(in) :: text(*)
      integer(c_size_t), value :: size
    end subroutine
    subroutine takes_number(text, size, number) bind(c)
      import
      character(kind=c_char), intent(in) :: text(*)
      integer(c_size_t), value :: size
      integer(c_long), value :: number
    end subroutine
    integer(c_int) function may_fail(text) bind(c)
      import
      character(kind=c_char), intent(in) :: text(*)
    end function
  end interface

  procedure(takes_size), bind(c, name="sonde_begin_padded") :: c_begin
  procedure(takes_size), bind(c, name="sonde_end_padded") :: c_end
  procedure(takes_number), bind(c, name="sonde_begin_padded_numbered") :: c_begin_numbered
  procedure(takes_number), bind(c, name="sonde_end_padded_numbered") :: c_end_numbered
  procedure(takes_text), bind(c, name="sonde_begin_team") :: c_begin_team
  procedure(takes_text), bind(c, name="sonde_end_team") :: c_end_team
  procedure(takes_text), bind(c, name="sonde_last_error") :: c_last_error
  procedure(may_fail), bind(c, name="sonde_start") :: c_start
  procedure(may_fail), bind(c, name="sonde_write") :: c_write

  interface
    integer(c_int) function c_read(name, figure, value) bind(c, name="sonde_read")
      import
      character(kind=c_char), intent(in) :: name(*), figure(*)
      real(c_double), intent(out) :: value
    end function
    integer(c_int) function c_print() bind(c, name="sonde_print")
      import
    end function
  end interface

  ! With a number, the region is called "<name> <number>".
  interface sonde_begin
    module procedure begin_named, begin_numbered
  end interface
  interface sonde_end
    module procedure end_named, end_numbered
  end interface

contains

  subroutine begin_named(name)
    character(*), intent(in) :: name
    WHEN_ENABLED(call c_begin(name, len(name, c_size_t)))
  end subroutine

  subroutine end_named(name)
    character(*), intent(in) :: name
    WHEN_ENABLED(call c_end(name, len(name, c_size_t)))
  end subroutine

  subroutine begin_numbered(name, number)
    character(*), intent(in) :: name
    integer, intent(in) :: number
    WHEN_ENABLED(call c_begin_numbered(name, len(name, c_size_t), int(number, c_long)))
  end subroutine

  subroutine end_numbered(name, number)
    character(*), intent(in) :: name
    integer, intent(in) :: number
    WHEN_ENABLED(call c_end_numbered(name, len(name, c_size_t), int(number, c_long)))
  end subroutine

  subroutine sonde_begin_team(name)
    character(*), intent(in) :: name
    WHEN_ENABLED(call c_begin_team(in_c(name)))
  end subroutine

  subroutine sonde_end_team(name)
    character(*), intent(in) :: name
    WHEN_ENABLED(call c_end_team(in_c(name)))
  end subroutine

  ! As with iomsg, but `error` is blank after a success.
  subroutine sonde_start(counters, error)
    character(*), intent(in) :: counters
    character(*), intent(out), optional :: error
    integer(c_int) :: status
    status = 0
    WHEN_ENABLED(status = c_start(in_c(counters)))
    call explain(status, error)
  end subroutine

  ! NaN if it is not known.
  real(c_double) function sonde_read(name, figure, error)
    use, intrinsic :: ieee_arithmetic
    character(*), intent(in) :: name, figure
    character(*), intent(out), optional :: error
    integer(c_int) :: status
    status = 0
    sonde_read = ieee_value(0.0_c_double, ieee_quiet_nan)
    WHEN_ENABLED(status = c_read(in_c(name), in_c(figure), sonde_read))
    call explain(status, error)
  end function

  subroutine sonde_print(error)
    character(*), intent(out), optional :: error
    integer(c_int) :: status
    status = 0
    WHEN_ENABLED(status = c_print())
    call explain(status, error)
  end subroutine

  subroutine sonde_write(path, error)
    character(*), intent(in) :: path
    character(*), intent(out), optional :: error
    integer(c_int) :: status
    status = 0
    WHEN_ENABLED(status = c_write(in_c(path)))
    call explain(status, error)
  end subroutine

  ! Without `error`, a failure is told on stderr.
  subroutine explain(status, error)
    use, intrinsic :: iso_fortran_env
    integer(c_int), intent(in) :: status
    character(*), intent(out), optional :: error
    character(1024, kind=c_char) :: message
    message = c_null_char
    WHEN_ENABLED(call c_last_error(message))
    if (present(error)) then
      error = message(:index(message, c_null_char) - 1)
    else if (status /= 0) then
      write (error_unit, "(2a)") "sonde: ", message(:index(message, c_null_char) - 1)
    end if
  end subroutine

  pure function in_c(text)
    character(*), intent(in) :: text
    character(len(text) + 1, kind=c_char) :: in_c
    in_c = text
    in_c(len_trim(text) + 1:len_trim(text) + 1) = c_null_char
  end function

end module
