#include "report.hpp"

#include <nlohmann/json.hpp>

namespace yoke::petsc {

Report parse_report(const char* json) {
  const nlohmann::json report = nlohmann::json::parse(json);
  return {.reason = report.value("reason", ""),
          .message = report.value("message", ""),
          .choice = report.value("choice", ""),
          .device = report.value("device", ""),
          .kept = report.value("kept", ""),
          .warnings = report.value("warnings", std::vector<std::string>{})};
}

}  // namespace yoke::petsc
