#include "Settings.H"

#include "OSspecific.H"
#include "StringStream.H"

namespace Foam::yoke_foam {
namespace {

bool is_limit(const std::string& key) {
  for (const std::string limit : {"rtol", "atol", "reduction", "error_tolerance", "iterations",
                                  "min_iterations", "max_iterations"}) {
    if (key == limit || key == "solver." + limit) return true;
  }
  return false;
}

std::string text_of(const token& value) {
  if (value.isStringType()) return value.stringToken();
  OStringStream text;
  text.precision(17);
  text << value;
  return text.str();
}

void append(const dictionary& table, const std::string& prefix, Settings& settings) {
  for (const entry& each : table) {
    const std::string key = prefix + each.keyword();
    if (each.isDict()) {
      append(each.dict(), key + ".", settings);
    } else if (is_limit(key)) {
      FatalIOErrorInFunction(table)
          << "Yoke's " << key.c_str() << " cannot be set here. Use OpenFOAM's tolerance, relTol, "
          << "minIter and maxIter." << exit(FatalIOError);
    } else if (each.stream().size() != 1) {
      FatalIOErrorInFunction(table)
          << "Yoke's " << key.c_str() << " takes one word, number or quoted text, such as \"2GiB\"."
          << exit(FatalIOError);
    } else {
      settings.emplace_back(key, text_of(each.stream()[0]));
    }
  }
}

}  // namespace

Settings read_settings(const dictionary& controls) {
  // OpenFOAM asks for a residual alone, so an estimate of the error would be wasted.
  Settings settings{{"error_tolerance", "1"}};
  // Whoever starts an OpenFOAM process has set aside one core for it.
  if (!hasEnv("OMP_NUM_THREADS")) settings.emplace_back("threads", "1");
  if (controls.found("yoke", keyType::LITERAL)) append(controls.subDict("yoke"), "", settings);
  return settings;
}

}  // namespace Foam::yoke_foam
