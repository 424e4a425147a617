// Times MUMPS with its defaults on one system, for applications.py. It shares no code with Yoke.

#include <dmumps_c.h>
#include <zmumps_c.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <type_traits>
#include <vector>

namespace {

namespace fs = std::filesystem;

template <class T>
std::vector<T> read_raw(const fs::path& file) {
  std::vector<T> values(fs::file_size(file) / sizeof(T));
  std::ifstream(file, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(values.size() * sizeof(T)));
  return values;
}

template <class Instance>
int solve(void (*mumps)(Instance*), const fs::path& folder, int symmetry, bool is_refined) {
  using Value = std::remove_pointer_t<decltype(Instance::a)>;
  auto rows = read_raw<MUMPS_INT>(folder / "rows");
  auto columns = read_raw<MUMPS_INT>(folder / "columns");
  auto values = read_raw<Value>(folder / "values");
  auto x = read_raw<Value>(folder / "b");

  enum class Job { start = -1, end = -2, analyse = 1, factor = 2, solve = 3 };
  Instance id{};
  const auto seconds_of = [&](Job job) {
    const auto start = std::chrono::steady_clock::now();
    id.job = static_cast<int>(job);
    mumps(&id);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const auto control = [&](int number) -> MUMPS_INT& { return id.icntl[number - 1]; };
  const MUMPS_INT& status = id.infog[0];

  constexpr int default_communicator = -987654;
  id.comm_fortran = default_communicator;
  id.par = 1;
  id.sym = symmetry;
  seconds_of(Job::start);
  control(1) = control(2) = control(3) = control(4) = 0;  // It prints nothing.
  if (is_refined) {
    control(10) = -3;  // Steps of iterative refinement.
    control(24) = 1;   // Null pivots are detected.
  }
  id.n = static_cast<MUMPS_INT>(x.size());
  id.nnz = std::ssize(values);
  id.irn = rows.data();
  id.jcn = columns.data();
  id.a = values.data();
  id.rhs = x.data();

  const double analysis = seconds_of(Job::analyse);
  double factoring = status < 0 ? 0 : seconds_of(Job::factor);
  // If pivoting outgrows the workspace, it gets more. An expert would have known, so only the last
  // attempt counts.
  while ((status == -8 || status == -9) && control(14) < 100000) {
    control(14) *= 3;
    factoring = seconds_of(Job::factor);
  }
  const double solving = status < 0 ? 0 : seconds_of(Job::solve);

  std::ofstream(folder / "x", std::ios::binary)
      .write(reinterpret_cast<const char*>(x.data()),
             static_cast<std::streamsize>(x.size() * sizeof(Value)));
  std::cout << R"({"version": ")" << MUMPS_VERSION << '"';
  if (status < 0) std::cout << R"(, "failure": "error )" << status << '"';
  std::cout << R"(, "analysis_seconds": )" << analysis << R"(, "setup_seconds": )"
            << analysis + factoring << R"(, "solve_seconds": )" << solving << "}\n";
  seconds_of(Job::end);
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() != 4) {
    std::cerr << "usage: yoke-bench-mumps FOLDER float|complex SYM plain|refined\n"
                 "FOLDER has the raw arrays rows, columns (from 1), values and b, and gets x.\n";
    return 2;
  }
  const int symmetry = std::stoi(words[2]);
  const bool is_refined = words[3] == "refined";
  return words[1] == "complex" ? solve(zmumps_c, words[0], symmetry, is_refined)
                               : solve(dmumps_c, words[0], symmetry, is_refined);
} catch (const std::exception& error) {
  std::cerr << "error: " << error.what() << '\n';
  return 2;
}
