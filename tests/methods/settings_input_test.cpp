#include "yoke/methods/settings_input.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string>

#include "support/text.hpp"
#include "yoke/core/error.hpp"
#include "yoke/core/json_output.hpp"
#include "yoke/methods/method.hpp"

namespace yoke {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Settings overridden(std::initializer_list<std::string_view> assignments) {
  Settings settings;
  for (const std::string_view assignment : assignments) override_setting(settings, assignment);
  return settings;
}

std::string refusal_of(const auto& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "accepted";
}

std::string refusal_of_text(std::string_view text) {
  return refusal_of([&] { parse_settings(text, "f.toml"); });
}

std::string refusal_of_set(std::string_view assignment) {
  return refusal_of([&] { overridden({assignment}); });
}

TEST(ParseSettings, LeavesUnnamedKeysEmpty) {
  const SolverSettings solver = parse_settings("", "f.toml").solver;
  EXPECT_EQ(solver.method, "auto");
  EXPECT_FALSE(solver.has_tolerance());
  EXPECT_EQ(solver.preconditioner, nullptr);
}

TEST(ParseSettings, ReadsNestedSolversInEveryNotation) {
  const Settings settings = parse_settings(R"([solver]
method = "gcr"
rtol = 1e-10
atol = 0
max_iterations = 1e3
[solver.preconditioner]
method = "amg"
cycle = "w"
precision = "single"
smoother = { method = "gauss-seidel", sweep = "symmetric", omega = 1.25 }
coarse = "direct"
[placement]
parts = 3)",
                                           "f.toml");
  EXPECT_EQ(label_of(settings.solver), "gcr + amg");
  EXPECT_EQ(settings.solver.rtol, 1e-10);
  EXPECT_EQ(settings.solver.atol, 0.0);
  EXPECT_EQ(settings.solver.max_iterations, 1000);
  EXPECT_EQ(settings.placement.parts, 3);
  const SolverSettings& amg = *settings.solver.preconditioner;
  EXPECT_EQ(amg.cycle, Cycle::w);
  EXPECT_EQ(amg.precision, Precision::single_precision);
  EXPECT_EQ(amg.smoother->method, "sor");
  EXPECT_EQ(amg.smoother->sweep, Sweep::symmetric);
  EXPECT_EQ(amg.smoother->omega, 1.25);
  EXPECT_EQ(amg.coarse->method, "direct");
}

TEST(ParseSettings, ReadsWindowsFilesAsClean) {
  const std::string mark = "\xEF\xBB\xBF";
  EXPECT_EQ(parse_settings(mark + "[solver]\r\nrtol = 0.5\r\n", "f").solver.rtol, 0.5);
  EXPECT_EQ(parse_settings(mark + "{\"solver\":\r\n{\"rtol\": 0.5}}\r\n", "f").solver.rtol, 0.5);
}

TEST(ParseSettings, NamesTheLineAndTheNearestKey) {
  EXPECT_EQ(refusal_of_text("[solver]\n\nrtoll = 1e-3"),
            "f.toml: line 3: unknown key 'solver.rtoll'; did you mean 'solver.rtol'?");
  EXPECT_THAT(refusal_of_text("[solver]\nsmoother = { omgea = 1 }"),
              AllOf(HasSubstr("f.toml: line 2:"), HasSubstr("'solver.smoother.omega'")));
  EXPECT_THAT(refusal_of_text("[solvers]\nrtol = 0.1"), HasSubstr("did you mean 'solver'?"));
  EXPECT_THAT(refusal_of_text("rtol = 0.1"), HasSubstr("did you mean 'solver.rtol'?"));
  EXPECT_THAT(refusal_of_text(R"({"solver": {"metod": "cg"}})"), HasSubstr("'solver.method'"));
}

TEST(ParseSettings, RefusesBrokenSyntax) {
  EXPECT_THAT(refusal_of_text("[solver]\nmethod = cg"),
              HasSubstr("f.toml: line 2: not valid TOML"));
  EXPECT_THAT(refusal_of_text("{\n\"solver\": "), AllOf(HasSubstr("JSON"), HasSubstr("line 2")));
  EXPECT_THAT(refusal_of_text(R"({"solver": {"rtol": null}})"), HasSubstr("'rtol' is null"));
}

TEST(ReadSettings, ReadsAFileAndNamesOneThatItCannot) {
  const std::filesystem::path folder = testing::TempDir();
  const std::filesystem::path path = folder / "yoke_read_settings_test.toml";
  std::ofstream(path) << "solver = 'minres'";
  EXPECT_EQ(read_settings(path).solver.method, "minres");
  std::filesystem::remove(path);
  EXPECT_THAT(refusal_of([&] { read_settings(path); }),
              AllOf(HasSubstr(path.string()), HasSubstr("No such file")));
  EXPECT_THAT(refusal_of([&] { read_settings(folder); }), HasSubstr("Is a directory"));
}

TEST(OverrideSetting, TakesTomlOrABareWord) {
  const SolverSettings solver =
      overridden({"solver.method=cg", "solver.format = csr-vector", "solver.allow_direct=false",
                  "solver.rtol=1e-06", "solver.precision=\"double\""})
          .solver;
  EXPECT_EQ(solver.method, "cg");
  EXPECT_EQ(solver.format, Format::csr_vector);
  EXPECT_EQ(solver.allow_direct, false);
  EXPECT_EQ(solver.rtol, 1e-6);
  EXPECT_EQ(solver.precision, Precision::double_precision);
}

TEST(OverrideSetting, ADottedPathChangesOneKey) {
  const Settings before = overridden({"solver.rtol=0.5", "solver.preconditioner=amg"});
  Settings after = before;
  override_setting(after, "solver.preconditioner.pre=2");
  EXPECT_EQ(after.solver.rtol, 0.5);
  EXPECT_EQ(after.solver.preconditioner->method, "amg");
  EXPECT_EQ(after.solver.preconditioner->pre, 2);
  EXPECT_FALSE(before.solver.preconditioner->pre);
}

TEST(OverrideSetting, AWholeSolverReplacesTheOneBefore) {
  const std::string alone = settings_json(overridden({"solver.coarse.method=ilu"}));
  for (const char* whole : {"solver.coarse=ilu", "solver.coarse={method='ilu'}"}) {
    EXPECT_EQ(settings_json(overridden({"solver.coarse.rtol=0.1", whole})), alone) << whole;
  }
}

TEST(OverrideSetting, SuggestsTheNearestValue) {
  EXPECT_THAT(refusal_of_set("solver.method=gmers"),
              HasSubstr("--set: unknown value 'gmers' for solver.method; did you mean 'gmres'?"));
  EXPECT_THAT(refusal_of_set("solver.preconditioner=AMG"), HasSubstr("did you mean 'amg'?"));
  EXPECT_THAT(refusal_of_set("solver.format=csr_scalar"), HasSubstr("did you mean 'csr-scalar'?"));
}

TEST(OverrideSetting, SuggestsTheKeyThatWasAbbreviated) {
  EXPECT_THAT(refusal_of_set("solver.maxiter=5"), HasSubstr("'solver.max_iterations'"));
  EXPECT_THAT(refusal_of_set("solver.precond=amg"), HasSubstr("'solver.preconditioner'"));
}

TEST(OverrideSetting, RefusesValuesOfTheWrongKindOrRange) {
  for (const std::string assignment :
       {"solver.rtol=-1e-8", "solver.rtol=1e8", "solver.rtol=nan", "solver.rtol=small",
        "solver.rtol=true", "solver.atol=inf", "solver.omega=0", "solver.restart=0",
        "solver.pre=-1", "solver.iterations=2.5", "solver.max_iterations=3000000000",
        "solver.allow_direct=1", "solver.method=3", "solver.smoother=[1]", "placement=2",
        "placement.parts=0"}) {
    EXPECT_THAT(refusal_of_set(assignment),
                HasSubstr(assignment.substr(0, assignment.find('=')) + " must be"));
  }
}

TEST(OverrideSetting, ReadsSizesInDecimalAndBinaryUnits) {
  const auto bytes = [](const std::string& size) {
    return overridden({"placement.gpu_memory=" + size}).placement.gpu_memory->count;
  };
  EXPECT_EQ(bytes("2GiB"), std::int64_t{2} << 30);
  EXPECT_EQ(bytes("'1.5 mib'"), 3 << 19);
  EXPECT_EQ(bytes("500MB"), 500'000'000);
  EXPECT_EQ(bytes("4096"), 4096);
  EXPECT_EQ(bytes("8e10"), 80'000'000'000);
  EXPECT_EQ(bytes("0"), 0);
}

TEST(OverrideSetting, RefusesWhatIsNoSize) {
  for (const std::string size :
       {"GiB", "''", "2G", "2GiBs", "-1", "'-1GB'", "nan", "1e9TB", "true"}) {
    EXPECT_THAT(refusal_of_set("placement.gpu_memory=" + size), HasSubstr("must be a size"))
        << size;
  }
}

TEST(ParseSettings, RefusesDeepNestingInEveryNotation) {
  const auto too_deep = HasSubstr("nested more than 256 deep");
  for (const int levels : {300, 300000}) {
    std::string key = "solver";
    for (int level = 0; level < levels; ++level) key += ".coarse";
    const std::string list = std::string(levels, '[') + std::string(levels, ']');
    EXPECT_THAT(refusal_of_text(key + " = 'cg'"), too_deep);
    EXPECT_THAT(refusal_of_text("[" + key + "]"), too_deep);
    EXPECT_THAT(refusal_of_set(key + "=cg"), too_deep);
    EXPECT_THAT(refusal_of_text("solver = " + list), HasSubstr("depth of 256"));
    EXPECT_THAT(refusal_of_text(R"({"solver": )" + list + R"(, "status": 0})"), too_deep);
  }
}

TEST(ParseSettings, CountsTheDotsOfKeysAlone) {
  const auto too_deep = HasSubstr("nested more than 256 deep");
  const std::string endless = repeated(R"("=,\"".)", 300000) + "a = 1";
  for (const char* before : {"", "# it's\n", "a = '''it's''''\n", "a = '\\'\n"}) {
    EXPECT_THAT(refusal_of_text(before + endless), too_deep);
  }
  const std::string opening = fmt::format("{{{}a = ", repeated("a.", 9000));
  EXPECT_THAT(refusal_of_text(fmt::format("x = {}1{}", repeated(opening, 60), repeated("}", 60))),
              too_deep);
  const std::string dots(20000, '.');
  for (const std::string& value :
       {"'" + dots + "'", "1 # " + dots, fmt::format("[{}]", repeated("0.5,", 20000))}) {
    EXPECT_THAT(refusal_of_text("x = " + value), testing::Not(too_deep));
  }
}

TEST(ParseSettings, ReadsNoMoreThanItsLimit) {
  EXPECT_THAT(refusal_of([] { read_settings("/dev/zero"); }), HasSubstr("16 MiB at most"));
}

TEST(OverrideSetting, RefusesWhatIsNoAssignment) {
  for (const char* assignment : {"", "solver.method", "solver.method=", "=cg"}) {
    EXPECT_THAT(refusal_of_set(assignment), HasSubstr("is not KEY=VALUE"));
  }
  EXPECT_THAT(refusal_of_set("solver.coarse={method=cg}"), HasSubstr("quotes"));
  EXPECT_THAT(refusal_of_set("solver.omega=.5"), HasSubstr("Write numbers as 0.5"));
}

}  // namespace
}  // namespace yoke
