/* Solves -k (u_xx + u_yy) = f on the unit square from CSR arrays, and then again for another k.
 *
 *   cc poisson.c $(pkg-config --cflags --libs yoke) -lm */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <yoke/yoke.h>

enum { side = 100, rows = side * side };

static int32_t row_starts[rows + 1];
static int32_t column_of[5 * rows];
static double values[5 * rows];
static double b[rows];
static double u[rows];
static double exact[rows];

static void check(const yoke_solver* solver, int code) {
  if (code == YOKE_OK) return;
  fprintf(stderr, "yoke: %s\n", yoke_message(solver));
  exit(code);
}

static void add_entry(int row, int column, double value) {
  const int entry = row_starts[row + 1]++;
  column_of[entry] = column;
  values[entry] = value;
}

/* The five-point stencil is exact for u = x (1 - x) y (1 - y), so the check can be strict. */
static void assemble(void) {
  const double h = 1.0 / (side + 1);
  for (int row = 0; row < rows; ++row) {
    const int i = row % side;
    const int j = row / side;
    row_starts[row + 1] = row_starts[row];
    add_entry(row, row, 4);
    if (i > 0) add_entry(row, row - 1, -1);
    if (i < side - 1) add_entry(row, row + 1, -1);
    if (j > 0) add_entry(row, row - side, -1);
    if (j < side - 1) add_entry(row, row + side, -1);

    const double along_x = (i + 1) * h * (1 - (i + 1) * h);
    const double along_y = (j + 1) * h * (1 - (j + 1) * h);
    b[row] = 2 * h * h * (along_x + along_y);
    exact[row] = along_x * along_y;
  }
}

static int solves_rightly(yoke_solver* solver, double k) {
  check(solver, yoke_solve(solver, rows, 1, b, u, 0));
  double error = 0;
  for (int row = 0; row < rows; ++row) error = hypot(error, u[row] - exact[row] / k);
  printf("k = %g: %d iterations, residual %.1e, error %.1e\n", k, yoke_iterations(solver),
         yoke_residual(solver), error);
  return error < 1e-8;
}

int main(void) {
  assemble();
  const int entries = row_starts[rows];

  yoke_solver* solver = NULL;
  if (yoke_create(&solver) != YOKE_OK) return EXIT_FAILURE;
  check(solver, yoke_set(solver, "rtol", "1e-10"));
  check(solver, yoke_set_csr(solver, rows, entries, row_starts, column_of, values, 0));
  int right = solves_rightly(solver, 1);

  for (int entry = 0; entry < entries; ++entry) values[entry] *= 3;
  check(solver, yoke_update_values(solver, entries, values, 0));
  right &= solves_rightly(solver, 3);

  yoke_destroy(solver);
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
