#include "yoke/core/json_output.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <nlohmann/json.hpp>
#include <random>

#include "yoke/core/version.hpp"
#include "yoke/methods/method.hpp"
#include "yoke/methods/settings_input.hpp"

namespace yoke {
namespace {

using Json = nlohmann::json;

constexpr std::string_view every_key = R"({
  "solver": {
    "method": "gmres", "rtol": 1e-9, "atol": 0.25, "reduction": 0.1, "min_iterations": 0,
    "max_iterations": 70, "restart": 12, "iterations": 3, "allow_direct": false, "omega": 0.7,
    "sweep": "symmetric", "degree": 4, "cycle": "full", "pre": 2, "post": 0, "block_size": 3,
    "precision": "single", "format": "sliced",
    "preconditioner": {"method": "amg", "precision": "double", "format": "csr-vector"},
    "smoother": {"method": "sor", "precision": "auto", "format": "csr-scalar"},
    "coarse": {"method": "none", "precision": "auto", "format": "auto"}},
  "placement": {"strategy": "overlap", "gpu_min_rows": 900, "gpu_share": 0.75, "parts": 5,
    "gpu_memory": 5000000000}})";

TEST(SettingsJson, WritesBackEveryKey) {
  EXPECT_EQ(Json::parse(settings_json(parse_settings(every_key, "f"))), Json::parse(every_key));
}

TEST(SettingsJson, LeavesOutKeysThatAreNotSet) {
  EXPECT_EQ(Json::parse(settings_json({})), Json::parse(R"({
    "solver": {"method": "auto", "precision": "auto", "format": "auto"},
    "placement": {"strategy": "auto"}})"));
}

TEST(SettingsJson, KeepsEveryDigitThroughJsonAndToml) {
  std::mt19937_64 random(1);
  for (int exponent = -1000; exponent < 1000; exponent += 7) {
    Settings settings;
    settings.solver.atol = std::ldexp(std::uniform_real_distribution(1.0, 2.0)(random), exponent);
    const std::string text = settings_json(settings);
    EXPECT_EQ(parse_settings(text, "f").solver.atol, settings.solver.atol);
    const std::string toml = "solver.atol = " + Json::parse(text)["solver"]["atol"].dump();
    EXPECT_EQ(parse_settings(toml, "f").solver.atol, settings.solver.atol);
  }
}

TEST(SettingsJson, GivesBackEveryMethod) {
  for (const Method& method : all_methods()) {
    Settings settings;
    settings.solver.method = method.name;
    EXPECT_EQ(parse_settings(settings_json(settings), "f").solver.method, settings.solver.method);
  }
}

TEST(ReportJson, IsItselfASettingsFile) {
  Report report;
  report.settings = parse_settings(every_key, "f");
  EXPECT_EQ(settings_json(parse_settings(report_json(report), "f")),
            settings_json(report.settings));
}

TEST(ReportJson, SpellsOutLevelsAndAttempts) {
  Report report;
  report.status = Status::not_converged;
  report.reason = Reason::max_iterations;
  report.levels.push_back({100, 5'000'000'000, {40, 60}, 3, 0.5, 0.25});
  report.attempts.resize(1);
  report.attempts[0].solver.method = "cg";
  report.attempts[0].reason = Reason::indefinite;
  report.peak_bytes = {1, 2};
  report.traffic = {3, 4, 5};

  const Json json = Json::parse(report_json(report));
  EXPECT_EQ(json["version"], std::string(version()));
  EXPECT_EQ(json["status"], "not_converged");
  EXPECT_EQ(json["reason"], "max_iterations");
  EXPECT_EQ(json["warnings"], Json::array());
  EXPECT_EQ(json["levels"], Json::parse(R"([
    {"rows": 100, "entries": 5000000000, "placement": {"cpu": 40, "gpu": 60},
     "ranks": 3, "setup_seconds": 0.5, "solve_seconds": 0.25}])"));
  EXPECT_EQ(json["attempts"][0]["solver"]["method"], "cg");
  EXPECT_EQ(json["attempts"][0]["reason"], "indefinite");
  EXPECT_EQ(json["peak_bytes"], Json::parse(R"({"cpu": 1, "gpu": 2})"));
  EXPECT_EQ(json["traffic"], Json::parse(R"({"messages": 3, "bytes": 4, "reductions": 5})"));
}

TEST(ReportJson, StaysValidWhateverItHolds) {
  Report report;
  report.history = {0.5, std::numeric_limits<double>::infinity(), std::nan("")};
  report.warnings = {"\"a\\b\"\n caf\xE9.mtx"};
  const Json json = Json::parse(report_json(report));
  EXPECT_EQ(json["history"], Json::parse("[0.5, null, null]"));
  EXPECT_EQ(json["warnings"][0], "\"a\\b\"\n caf\uFFFD.mtx");
}

}  // namespace
}  // namespace yoke
