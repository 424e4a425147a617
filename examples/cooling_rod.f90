! Steps u_t = u_xx with backward Euler and linear elements. The element matrices are given
! unassembled, in coordinate form, and Yoke sums them. Halfway, a longer step changes their values.
!
!   gfortran $(pkg-config --variable=fortran_source yoke) cooling_rod.f90 $(pkg-config --libs yoke)
program cooling_rod
  use, intrinsic :: iso_fortran_env, only: dp => real64, error_unit
  use yoke
  implicit none

  integer, parameter :: cells = 200, nodes = cells + 1
  real(dp), parameter :: h = 1.0_dp/cells, pi = acos(-1.0_dp)
  type(yoke_solver) :: solver
  integer :: row_of(4*cells), column_of(4*cells), i
  real(dp) :: mass(nodes), u(nodes), exact(nodes)

  row_of = [(i, i, i + 1, i + 1, i=1, cells)]
  column_of = [(i, i + 1, i, i + 1, i=1, cells)]
  mass = [h/2, (h, i=2, cells), h/2]
  u = [(cos(pi*i*h), i=0, cells)]
  exact = u

  call check(yoke_create(solver))
  call check(yoke_set(solver, 'rtol', 1e-10_dp))
  call check(yoke_set_coo(solver, nodes, row_of, column_of, element_values(1e-3_dp)))
  call advance(1e-3_dp, 20)
  call check(yoke_update_values(solver, element_values(4e-3_dp)))
  call advance(4e-3_dp, 20)
  call yoke_destroy(solver)

  print '(a, f8.6, a, es7.1)', 'the warm end is at ', u(1), ', error ', norm2(u - exact)
  if (.not. norm2(u - exact) < 1e-7_dp) error stop 'wrong answer'

contains

  function element_values(dt) result(values)
    real(dp), intent(in) :: dt
    real(dp) :: values(4*cells)
    integer :: cell
    values = [(h/2 + dt/h, -dt/h, -dt/h, h/2 + dt/h, cell=1, cells)]
  end function

  subroutine advance(dt, steps)
    real(dp), intent(in) :: dt
    integer, intent(in) :: steps
    integer :: step
    do step = 1, steps
      call check(yoke_solve(solver, mass*u, u, guess=.true.))
    end do
    ! With insulated ends, the cosine keeps its shape and shrinks by a known factor a step.
    exact = exact/(1 + dt*(2*sin(pi*h/2)/h)**2)**steps
  end subroutine

  subroutine check(status)
    integer, intent(in) :: status
    if (status == YOKE_OK) return
    write (error_unit, '(2a)') 'yoke: ', yoke_message(solver)
    error stop
  end subroutine

end program
